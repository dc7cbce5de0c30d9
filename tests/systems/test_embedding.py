"""Embedding models, against sentence-transformers itself. The sentences are model-written."""

import json
import shutil
from pathlib import Path

import pytest

import dialectgap
from dialectgap import InputError, Model

pytestmark = pytest.mark.slow
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
FAQ = {
    "Refund": "How do I get my money back?",
    "password": "I have forgotten my password.",
    "delivery": "When will my parcel arrive?",
    "jobs": "Are you hiring?",
}
QUESTIONS = [
    ("I want a refund, please", "Ah want ma siller back", "refund"),
    ("Can you return my payment?", "Kin ye gie us the bawbees?", "refund"),
    ("I cannot log in", "Ah cannae win in", "password"),
    ("Reset my password", "Reset ma passwurd", "password"),
    ("Where is my package?", "Whaur's ma package?", "delivery"),
    ("My order has not come yet", "It isnae here the noo", "delivery"),
]


@pytest.fixture(scope="module")
def peer():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MODEL, device="cpu")


@pytest.fixture
def labelled(write_table):
    write_table("faq.csv", ("id", "question"), *FAQ.items())
    write_table("set.csv", ("text", "scots", "label"), *QUESTIONS)
    return dialectgap.read_benchmark("set.csv", dialect_columns="scots")


def nearest(peer, texts, candidates):
    scores = peer.similarity(peer.encode(list(texts)), peer.encode(list(candidates)))
    return scores.argmax(dim=1).tolist()


def test_a_dialect_sentence_must_find_its_own_standard_one(peer):
    standard, variant, _ = zip(*QUESTIONS, strict=True)
    Path("s.txt").write_text("\n".join(standard))
    Path("v.txt").write_text("\n".join(variant))
    pairs = dialectgap.read_benchmark("s.txt", "v.txt")
    results = dialectgap.evaluate(pairs, MODEL, out="run")
    expected = [standard[n] for n in nearest(peer, variant, standard)]
    assert results.pairs()["variant_prediction"].tolist() == expected
    right = sum(map(str.__eq__, expected, standard))
    assert 0 < right < 6
    assert (results[0].gap.standard_correct, results[0].gap.variant_correct) == (6, right)
    assert dialectgap.explain("run")[0].broken == 6 - right
    # A sample still has every candidate, and so the same answers.
    sample = dialectgap.evaluate(pairs, MODEL, limit=2).pairs()
    answers = dict(zip(variant, expected, strict=True))
    assert sample["variant_prediction"].tolist() == [answers[t] for t in sample["variant_text"]]


def test_the_nearest_candidates_id_is_scored_against_the_label(peer, labelled):
    results = dialectgap.evaluate(labelled, Model(MODEL, candidates="faq.csv"))
    ids = [name.lower() for name in FAQ]
    expected = [ids[n] for n in nearest(peer, [q[1] for q in QUESTIONS], FAQ.values())]
    assert results.pairs()["variant_prediction"].tolist() == expected
    assert (results[0].metric, results[0].gap.standard_correct) == ("accuracy", 6)


def test_other_candidates_are_another_system(labelled, write_table):
    dialectgap.evaluate(labelled, Model(MODEL, candidates="faq.csv"), out="run")
    write_table("faq.csv", ("id", "text"), *FAQ.items(), ("refund", "Siller back"))
    with pytest.raises(InputError, match="differs in: candidates"):
        dialectgap.evaluate(labelled, Model(MODEL, candidates="faq.csv"), out="run")


def test_what_cannot_work_is_refused(labelled, write_table, tiny_encoder):
    write_table("few.csv", ("id", "text"), *list(FAQ.items())[1:])
    write_table("twice.csv", ("id", "text"), *FAQ.items(), ("other", FAQ["jobs"]))
    for model, cause in [
        (Model(MODEL), "--candidates FILE"),
        (Model(MODEL, candidates="few.csv"), 'such as "refund"'),
        (Model(MODEL, candidates="twice.csv"), "row 6"),
        (Model(MODEL, candidates="faq.csv", prompt="plain"), "--prompt does not apply"),
        (Model(tiny_encoder, candidates="faq.csv"), "needs an embedding model"),
    ]:
        with pytest.raises(InputError, match=cause):
            dialectgap.evaluate(labelled, model)


def test_a_folders_pooling_is_part_of_its_identity_and_its_own_code_is_refused(peer, labelled):
    peer.save("mean")
    shutil.copytree("mean", "changed")
    with Path("changed/1_Pooling/config.json").open("a") as file:
        file.write(" ")
    dialectgap.evaluate(labelled, Model("mean", candidates="faq.csv"), out="run")
    with pytest.raises(InputError, match="differs in: parts"):
        dialectgap.evaluate(labelled, Model("changed", candidates="faq.csv"), out="run")
    Path("changed/modules.json").write_text(json.dumps([{"type": "own.Module", "path": ""}]))
    with pytest.raises(InputError, match="never run"):
        dialectgap.evaluate(labelled, Model("changed", candidates="faq.csv"))
