import sys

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


MODEL = {}


def reads_a_global(text):
    if len(MODEL.setdefault("asked", [])) == MODEL.get("stop_after"):
        raise KeyboardInterrupt
    MODEL["asked"].append(text)
    return MODEL["dialect"] if "dialect" in text else "yes"


@pytest.fixture
def pairs(write_table):
    files = [
        write_table(
            f"{side}.tsv",
            ("id", "text", "label"),
            *[(n, f"{side} {n}", "yes" if n else "no") for n in range(100)],
        )
        for side in ("standard", "dialect")
    ]
    return dialectgap.read_benchmark(*files)


def evaluate_with(pairs, out=None, **model):
    MODEL.clear()
    MODEL.update(model)
    return dialectgap.evaluate(pairs, reads_a_global, out=out)


@pytest.mark.parametrize("out", [None, "run"])
def test_a_function_whose_model_has_changed_is_asked_again(pairs, out):
    assert evaluate_with(pairs, out, dialect="yes")[0].gap.points == 0
    assert evaluate_with(pairs, out, dialect="no")[0].gap.points == pytest.approx(98)


def test_a_finished_run_of_a_function_is_reused_only_if_it_is_named(pairs):
    first = evaluate_with(pairs, dialect="yes")
    assert evaluate_with(pairs, dialect="yes").folder != first.folder
    assert len(MODEL["asked"]) == 200
    evaluate_with(pairs, first.folder, dialect="yes")
    assert sum("dialect" in text for text in MODEL["asked"]) == 16
    assert len(MODEL["asked"]) == 32


@pytest.mark.parametrize(("later", "asked"), [("yes", 32 + 50), ("no", 32 + 200)])
def test_an_interrupted_function_resumes_unless_its_model_has_changed(pairs, later, asked):
    with pytest.raises(KeyboardInterrupt):
        evaluate_with(pairs, dialect="yes", stop_after=150)
    assert set(evaluate_with(pairs, dialect=later).pairs().variant_prediction) == {later}
    assert len(MODEL["asked"]) == asked


def test_a_label_that_the_test_set_lacks_is_a_wrong_answer(pairs):
    def predict(text):
        return {"yes": 0.3, "Other": 0.7} if text == "dialect 7" else {"yes": 1.0}

    frame = dialectgap.evaluate(pairs, predict).pairs()
    wrong = frame[frame.variant_text == "dialect 7"].iloc[0]
    assert (wrong.variant_prediction, wrong.variant_correct) == ("other", False)
    assert list(frame.standard_p_gold[frame.label == "no"]) == [0]


def test_a_list_is_not_taken_for_a_label(pairs):
    with pytest.raises(InputError, match="Return one label"):
        dialectgap.evaluate(pairs, lambda text: ["yes"])


@pytest.mark.parametrize("name", ["always_neutral:predict", "always_neutral.py:predict"])
def test_the_command_imports_a_function(cli, monkeypatch, tmp_path, name):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "always_neutral.py").write_text("def predict(p, h): return 'neutral'")
    [result] = cli("evaluate", "--function", name, "--json").json["results"]
    assert (result["system"], result["standard"]["correct"]) == ("predict", 20)
    assert "could not be imported" in cli("evaluate", "--function", f"{name}x").err
