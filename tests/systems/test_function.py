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


FAILING = """import json, pathlib, sys
asked = []
def predict(text):
    if text == "dialect 7" and pathlib.Path("broken").exists():
        return json.loads("")
    asked.append(text)
    return "yes"
def lazily(texts):
    return map(predict, texts)
def stop(text):
    sys.exit(0)
"""


@pytest.fixture
def run_failing(cli, pairs, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "failing.py").write_text(FAILING)
    (tmp_path / "broken").touch()
    tables = "--standard", "standard.tsv", "--variant", "dialect.tsv"
    yield lambda *flags: cli("evaluate", *tables, "--out", "run", "--function", *flags)
    sys.modules.pop("failing", None)


@pytest.mark.parametrize(
    ("flags", "parts"),
    [
        (["failing:predict"], ['predict, on "dialect 7"', "JSONDecodeError", "failing.py, line 5"]),
        (["failing:lazily", "--batch-size", 50], ['from "dialect 0"', "failing.py, line 5"]),
        (["failing:stop"], ['stop, on "standard 0"', "SystemExit", "failing.py, line 11"]),
    ],
)
def test_an_exception_is_one_error_with_the_item_and_the_users_line(run_failing, flags, parts):
    outcome = run_failing(*flags)
    [error] = outcome.err.splitlines()
    assert outcome.code == 1
    assert [part for part in parts if part not in error] == []


def test_the_answers_before_an_exception_are_not_asked_again(run_failing, tmp_path):
    run_failing("failing:predict")
    (tmp_path / "broken").unlink()
    (asked := sys.modules["failing"].asked).clear()
    assert run_failing("failing:predict").code == 0
    assert 93 <= len(asked) <= 93 + 32  # What was missing, and a sample to compare.


@pytest.mark.parametrize("line", ["model = undefined", "def (", "import absent_package"])
def test_an_exception_on_import_names_its_line(run_failing, tmp_path, line):
    (tmp_path / "failing.py").write_text(f"\n{line}")
    outcome = run_failing("failing:predict")
    assert (outcome.code, "failing.py, line 2" in outcome.err) == (2, True)
