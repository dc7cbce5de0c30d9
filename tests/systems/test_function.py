import pytest

import dialectgap
from dialectgap import InputError


def answering(label):
    return lambda premise, hypothesis: label


def test_two_lambdas_or_two_closures_never_share_answers():
    functions = [
        lambda p, h: "neutral",
        lambda p, h: "entailment",
        answering("contradiction"),
        answering(None),
    ]
    answers = [set(dialectgap.evaluate("sample", f).pairs().variant_prediction) for f in functions]
    assert answers == [{"neutral"}, {"entailment"}, {"contradiction"}, {""}]


def test_probabilities_are_stored():
    scores = {"Entailment": 0.2, "neutral": 0.7, "contradiction": 0.1}
    pairs = dialectgap.load(dialectgap.evaluate("sample", answering(scores))).pairs()
    assert set(pairs.variant_prediction) == {"neutral"}
    assert set(pairs[pairs.label == "entailment"].variant_p_gold) == {0.2}


@pytest.mark.parametrize("answer", ["maybe", 0, {"neutral": 1.0}])
def test_an_answer_that_is_no_label_is_an_error(answer):
    with pytest.raises(InputError, match="<lambda>, on"):
        dialectgap.evaluate("sample", answering(answer))
