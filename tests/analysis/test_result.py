import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dialectgap
from dialectgap import Predictions, read_benchmark
from dialectgap.data.catalogue import load_benchmark

# pairs, sources, standard right, variant right, broken, repaired, changed; gap; pooled gap.
# The gaps are from scipy, run on the reference predictions. The pooled intervals are CR2's, which
# tests/stats checks. They lie within 0.03 of statsmodels' plain cluster-robust ones.
REFERENCE = {
    "all": ((894, 207, 635, 613, 61, 39, 113), (4.13, 1.55, 6.71), (2.46, -0.36, 5.28)),
    "Western": ((240, 70, 163, 153, 22, 12, 40), (4.52, -0.76, 9.80), (4.17, -1.06, 9.40)),
    "Central": ((591, 135, 430, 418, 38, 26, 71), (3.29, -0.03, 6.62), (2.03, -1.16, 5.22)),
    "Navarrese": ((63, 21, 42, 42, 1, 1, 2), (0, None, None), (0, None, None)),
}
COUNTS = "pairs", "sources", "standard_correct", "variant_correct", "broken", "repaired", "changed"


def test_the_reference_predictions_give_the_reference_figures(reference, cli):
    document = cli("evaluate", "xnlivar-eu", "--predictions", reference, "--json").json
    [result] = document["results"]
    assert document["format"] == 1
    assert result["standard"] == {"n": 621, "correct": 437, "unanswered": 0}
    assert result["variant"] == {"n": 894, "correct": 613, "unanswered": 0}
    for name, (counts, headline, pooled) in REFERENCE.items():
        gap = result["dialects"].get(name, result["gap"])
        assert tuple(gap[key] for key in COUNTS) == counts
        for ours, theirs in ((gap, headline), (gap["pooled"], pooled)):
            assert (ours["points"], ours["low"], ours["high"]) == pytest.approx(theirs, abs=0.005)
    assert result["dialects"]["Western"]["p_holm"] == pytest.approx(0.18, abs=0.005)


def test_the_table_fits_80_columns_and_says_what_cannot_be_told(reference, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    printed = cli("evaluate", "xnlivar-eu", "--predictions", reference).out
    assert max(map(len, printed.splitlines())) <= 80
    rows = {
        line.split()[0]: " ".join(line.split()[1:]) for line in printed.splitlines()[:8] if line
    }
    assert rows["All"] == "894 70.37 66.24 4.1 1.6 to 6.7 may be chance"
    assert rows["Navarrese"] == "63 66.67 66.67 0.0 cannot tell too little data"
    assert "Navarrese has one informant" in printed


def by_length(premise, hypothesis):
    return ("entailment", "neutral", "contradiction")[len(premise + hypothesis) % 3]


@settings(max_examples=8)
@given(st.randoms(use_true_random=True))
@pytest.mark.slow
def test_shuffling_rows_never_changes_a_result(write_table, random):
    sample = load_benchmark("sample")
    standard = [(*e.texts, e.label) for e in sample.standard]
    variants = [(*v.texts, v.label, v.dialect) for v in sample.variants]

    def result():
        header = ("premise", "hypothesis", "label")
        files = (
            write_table("s.tsv", header, *standard),
            write_table("v.tsv", (*header, "dialect"), *variants),
        )
        return dialectgap.evaluate(read_benchmark(*files), by_length, limit=12, out="run").to_dict()

    before = result()
    random.shuffle(standard)
    random.shuffle(variants)
    assert result() == before


def test_a_constant_answer_is_flagged_and_no_answer_counts_as_wrong():
    [constant] = dialectgap.evaluate("sample", lambda premise, hypothesis: "neutral")
    assert '"neutral" to 120 of 120' in constant.warnings[0]
    assert constant.conclusion == constant.warnings[0]
    [silent] = dialectgap.evaluate("sample", lambda premise, hypothesis: None)
    assert (silent.variant.correct, silent.variant.unanswered) == (0, 60)


def test_a_set_with_no_standard_side_gives_accuracy_by_dialect_and_no_gap(write_table, cli):
    rows = [("a", "x", "North"), ("b", "y", "North"), ("c", "y", "South")]
    data = write_table("set.csv", ("text", "label", "dialect"), *rows)
    answers = write_table("p.csv", ("text", "prediction"), ("a", "x"), ("b", "x"), ("c", "y"))
    [result] = cli("evaluate", "--variant", data, "--predictions", answers, "--json").json[
        "results"
    ]
    assert (result["gap"], result["variant"]) == (None, None)
    assert {name: (s["correct"], s["n"]) for name, s in result["unpaired_dialects"].items()} == {
        "North": (1, 2),
        "South": (1, 1),
    }
    assert "not gaps" in result["conclusion"]


def test_the_library_gives_a_row_for_each_dialect_and_loads_it_again(reference):
    results = dialectgap.evaluate("xnlivar-eu", Predictions(reference))
    frame = dialectgap.load(results.folder).to_frame()
    assert dict(zip(frame.dialect, frame.broken, strict=True)) == {
        name: counts[4] for name, (counts, _, _) in REFERENCE.items()
    }


def test_variants_that_equal_the_standard_are_flagged_and_inherit_no_informant(write_table):
    standard = write_table("s.csv", ("id", "text", "label", "ann_id"), ("1", "a", "x", "i1"))
    variant = write_table("north.csv", ("id", "text", "rewrite", "label"), ("1", "a", "ah", "x"))
    [result] = dialectgap.evaluate(read_benchmark(standard, variant), lambda text: "x")
    assert "The variants of north equal their standard items" in result.conclusion
    assert result.gap.informants is None
