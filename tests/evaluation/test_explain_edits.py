"""`explain` undoes whole edits, in any script, and stores no more than it needs."""

from pathlib import Path

import pytest

import dialectgap


@pytest.fixture
def explain(write_table):
    """Explain a system that is right on the standard text only, and return its trials."""

    def run(standard, variant):
        for name, text in (("s.csv", standard), ("v.csv", variant)):
            write_table(name, ("id", "text", "label"), (1, text, "a"), (2, "Other", "b"))

        def system(text):
            return "a" if text == standard else "b"

        dialectgap.evaluate(dialectgap.read_benchmark("s.csv", "v.csv"), system, out="run")
        return dialectgap.explain("run", system)[0].items[0].trials

    return run


@pytest.mark.parametrize(
    ("standard", "variant", "edit"),
    [
        ("I am working now", "I am workin' now", ("respelling", "working", "workin'")),
        ("Go, because I say", "Go, ’cause I say", ("respelling", "because", "’cause")),
        ("Still workin' very hard", "Still workin' hard", ("deletion", "very", "")),
        ("𨋢𠵱", "𨋢𠹌", ("replacement", "𠵱", "𠹌")),
        ("ฉันชอบมาก", "ฉันชอบมาง", ("replacement", "ก", "ง")),
        ("Mi chaqueta", "Mi campera", ("replacement", "chaqueta", "campera")),
        ("La nevera", "La heladera", ("replacement", "nevera", "heladera")),
    ],
)
def test_undoing_the_only_edit_gives_the_standard_text(explain, standard, variant, edit):
    [trial] = explain(standard, variant)
    assert (trial.edit.kind, trial.edit.standard, trial.edit.variant) == edit
    assert trial.restores


def test_the_journal_does_not_hold_a_long_text_once_for_each_edit(explain, sentences):
    standard = " ".join(sentences[:100])
    trials = explain(standard, standard.replace("a ", "ah "))
    assert len(trials) > 100
    assert Path("run/explanations.jsonl").stat().st_size < 200 * len(trials)


def test_answers_that_the_set_lacks_can_be_explained(write_table):
    for name, text in (("s.csv", "one two"), ("v.csv", "yin twa")):
        rows = (1, text, "a"), (2, "Other", "b"), (3, "Third", "b")
        write_table(name, ("id", "text", "label"), *rows)

    def system(text):
        return "b" if text.istitle() else "a" if text == "one two" else "unheard of"

    dialectgap.evaluate(dialectgap.read_benchmark("s.csv", "v.csv"), system, out="run")
    assert dialectgap.explain("run", system)[0].unrestored == 1
