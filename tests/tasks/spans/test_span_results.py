"""A normaliser's spans are mapped back onto the user's tokens, and every result takes spans."""

import json
import shutil
from pathlib import Path

import pytest

import dialectgap
from dialectgap.rewriters.tokens import with_edits
from dialectgap.tasks.example import Example
from dialectgap.tasks.spans import SpanTask


@pytest.mark.parametrize(
    ("text", "changes", "seen", "answer", "expected"),
    [
        (
            "tae newtoon now",
            {"newtoon": "new town"},
            "tae new town now",
            "O B-a I-a B-b",
            "O B-a B-b",
        ),
        ("im Haus", {"im": "in dem"}, "in dem Haus", "O B-a I-a", "B-a I-a"),
        ("the morn go", {"the morn": "tomorrow"}, "tomorrow go", "B-a O", "B-a I-a O"),
        ("neist fu week", {"fu": ""}, "neist week", "B-a I-a", "B-a I-a I-a"),
        ("fu a fo b", {"fu": "", "fo": ""}, "a b", "B-a B-a", "O B-a O B-a"),
        ("a fu", {"fu": ""}, "a", "B-a", "B-a O"),
        ("hob i", {"hob i": "habe ich"}, "habe ich", "O B-a", "O B-a"),
        ("a (gehts) b", {"gehts": "geht es"}, "a (geht es) b", "O O B-a B-b", "O B-a B-b"),
        ("x yz w", {"yz": "y z"}, "x y z w", "B-a I-a B-b I-b", "B-a I-a B-b"),
    ],
)
def test_spans_survive_split_merged_and_dropped_words(text, changes, seen, answer, expected):
    edits = [(text.index(old), text.index(old) + len(old), new) for old, new in changes.items()]
    example = with_edits(Example(texts=(text,), label="", source=""), edits)
    assert example.seen == (seen,)
    assert SpanTask(("a", "b")).for_own_texts(example, answer) == expected


@pytest.mark.slow
def test_adapt_closes_the_gap_and_its_runs_need_no_normaliser(trips, tagger):
    found = dialectgap.adapt(trips, tagger, out="fix")
    assert found.before.variant_accuracy < 70
    assert found.after.variant_accuracy == 100

    text = "go tae auld brig on the morn"
    normaliser = dialectgap.Normaliser.load("fix")
    changes = {text[start:end]: new for start, end, new in normaliser.edits(text)}
    assert changes["tae"] == "to"
    assert changes["auld brig"] == "oldbridge"

    rows = {
        "s2": ("go to oldbridge on tomorrow", "O O B-city O B-day"),
        "v2": (text, "O O B-city I-city O B-day I-day"),
    }
    for name, (tokens, tags) in rows.items():
        Path(f"{name}.jsonl").write_text(json.dumps({"id": 1, "tokens": tokens, "tags": tags}))
    other = dialectgap.read_benchmark("s2.jsonl", "v2.jsonl", task="spans")
    dialectgap.evaluate(other, tagger, normalise="fix", out="run")
    shutil.rmtree("fix")
    [pair] = dialectgap.load("run").pairs().itertuples()
    assert (pair.variant_tokens, pair.variant_prediction) == rows["v2"]
    assert json.loads(Path("run/manifest.json").read_text())["format"] == 5


@pytest.mark.slow
def test_runs_are_compared_ranked_and_reported(cli, sides, trips, tagger):
    golds = {tuple(row["tokens"]): row["tags"] for side in sides for row in side}
    weak = dialectgap.evaluate(trips, tagger, out="weak")
    dialectgap.evaluate(trips, lambda tokens: golds[tuple(tokens)], name="strong", out="strong")
    assert f"{weak[0].gap.points:.1f}" in cli("compare", "weak", "strong").out
    board = cli("leaderboard", "weak", "strong").out
    assert board.index("strong") < board.index(weak[0].system)
    assert cli("report", "weak", "--out", "page").code == 0
    page = Path("page/report.html").read_text()
    assert "By type of span" in page
    assert "<span>adapt</span>" in page
    assert "<span>explain</span>" not in page
    assert "dialectgap explain" not in page


@pytest.mark.slow
def test_a_study_has_spans(cli, sides):
    Path("set.toml").write_text(
        'task = "spans"\nstandard = { file = "s.jsonl" }\nvariants = [{ file = "v.jsonl" }]'
    )
    rows = (json.dumps(row | {"prediction": row["tags"]}) for side in sides for row in side)
    Path("p.jsonl").write_text("\n".join(rows))
    Path("study.toml").write_text(
        'benchmarks = ["set.toml"]\n[predictions.gold]\nfiles = ["p.jsonl"]'
    )
    outcome = cli("study", "study.toml", "--out", "study")
    assert outcome.code == 0, outcome.err
    assert "| 100.0 | 100.0 |" in Path("study/report/tables/dialects-set.md").read_text()
