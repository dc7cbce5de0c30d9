import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import dialectgap
from dialectgap import Batched, InputError

TEXTS = ["good food", "bad food", "good day", "bad day", "good film", "bad film", "so good"]
LABELS = ["Up" if "good" in text else "Down" for text in TEXTS]
REWRITES = [text.replace("good", "guid") for text in TEXTS]


@pytest.fixture
def reviews():
    standard = pd.DataFrame({"id": range(7), "text": TEXTS, "label": LABELS})
    return dialectgap.read_benchmark(standard, standard.assign(text=REWRITES))


@pytest.mark.parametrize("method", [None, "predict", "predict_proba"])
def test_a_pipeline_gives_its_own_answers_and_probabilities(reviews, method):
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=30)).fit(TEXTS, LABELS)
    pairs = dialectgap.evaluate(reviews, getattr(model, method) if method else model).pairs()
    assert pairs["variant_correct"].mean() == pytest.approx(model.score(REWRITES, LABELS))
    gold = model.predict_proba(REWRITES)[range(7), [int(label == "Up") for label in LABELS]]
    assert pairs["variant_p_gold"].tolist() == pytest.approx(gold.tolist())


def test_a_classifier_without_probabilities_and_one_with_two_texts_work_too(reviews):
    model = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(TEXTS, LABELS)
    assert dialectgap.evaluate(reviews, model)[0].standard.correct == 7
    pairs = dialectgap.evaluate("sample", lambda premise, hypothesis: None).pairs()
    frame = pairs.rename(columns=lambda name: name.removeprefix("standard_"))
    columns = make_column_transformer((TfidfVectorizer(), "hypothesis"))
    model = make_pipeline(columns, LogisticRegression(C=99)).fit(frame, frame["label"])
    found = dialectgap.evaluate("sample", model)[0].gap
    assert found.standard_correct == (model.predict(frame) == frame["label"]).sum() > 40


def test_a_batched_function_gets_lists_of_at_most_its_size(reviews):
    sizes = []

    def probabilities(texts):
        sizes.append(len(texts))
        return np.array([[0.9, 0.1] if "good" in text else [0.2, 0.8] for text in texts])

    [result] = dialectgap.evaluate(reviews, Batched(probabilities, size=5, labels=["Up", "Down"]))
    assert (sizes, result.standard.correct, result.variant.correct) == ([5, 5, 1], 7, 3)
    with pytest.raises(InputError, match="name their labels in order"):
        dialectgap.evaluate(reviews, Batched(probabilities))


@pytest.mark.parametrize("function", [lambda texts: ["Up"], lambda texts: "Up", lambda _: None])
def test_a_batch_with_another_number_of_answers_is_refused(reviews, function):
    with pytest.raises(InputError, match="for a batch of 11"):
        dialectgap.evaluate(reviews, Batched(function))


def test_the_command_takes_a_batched_function_and_a_name(cli, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("in_lists.py").write_text("def all_of(firsts, seconds): return ['neutral'] * len(firsts)")
    flags = "evaluate", "--function", "in_lists:all_of"
    [result] = cli(*flags, "--batch-size", 8, "--name", "My rule", "--json").json["results"]
    assert (result["system"], result["standard"]["correct"]) == ("My rule", 20)
    assert dialectgap.load(result["run"])[0].system == "My rule"
    assert "--batch-size" in cli(*flags).err


def test_renaming_a_model_keeps_its_saved_answers(tiny_encoder):
    first = dialectgap.evaluate("sample", tiny_encoder, limit=2)
    second = dialectgap.evaluate("sample", tiny_encoder, limit=2, name="Tiny")
    assert (second.folder, second[0].system) == (first.folder, "Tiny")
