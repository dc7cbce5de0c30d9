"""A conclusion and a gate follow from what was measured."""

import json
from pathlib import Path

import pytest

import dialectgap

LIMITS = "--max-gap", "2", "--min-accuracy", "50"
AB = ["a", "b"] * 150


def result_and_gate(outcome):
    document = json.loads(outcome.out)
    return document["results"][0], [check["outcome"] for check in document["gate"]["checks"]]


def test_a_constant_answer_fails_the_gate_however_common_its_label(
    write_set, write_answers, evaluate_files
):
    write_set(["rare"] * 6 + ["usual"] * 294)
    write_answers(["usual"] * 300, ["usual"] * 300)
    outcome = evaluate_files(*LIMITS)
    assert (outcome.code, result_and_gate(outcome)[1][0]) == (3, "nothing_measured")


def test_a_model_that_misses_a_rare_label_only_in_dialect_has_a_gap(
    write_set, write_answers, evaluate_files
):
    gold = ["rare"] * 35 + ["usual"] * 465
    write_set(gold)
    write_answers(gold, ["usual"] * 500)
    result, gate = result_and_gate(evaluate_files(*LIMITS))
    assert gate[0] == "proven_gap"
    assert result["conclusion"].startswith("Accuracy is 7.0 points lower")
    assert 'fails on "rare"' in result["notes"][0]


def test_a_model_that_is_blind_in_the_standard_does_not_pass(
    write_set, write_answers, evaluate_files
):
    write_set(AB)
    write_answers(["a"] * 300, AB)
    assert result_and_gate(evaluate_files(*LIMITS))[1][0] == "nothing_measured"


@pytest.mark.parametrize(
    ("copies", "broken", "outcome"), [(1, 0, "passed"), (280, 8, "proven_gap")]
)
def test_a_dialect_of_copies_neither_voids_nor_dilutes_the_others(
    write_set, write_answers, evaluate_files, sentences, copies, broken, outcome
):
    def copy(rows):
        unchanged = [[n, sentences[n], gold, "Copy"] for n, _, gold, _ in rows[-copies:]]
        return rows[:-copies] + unchanged

    write_set(AB, copy, dialect=["North"] * 300)
    write_answers(AB, AB[1 : broken + 1] + AB[broken:])
    result, gate = result_and_gate(evaluate_files("--max-gap", "5"))
    assert (set(gate), result["warnings"]) == ({outcome}, [])
    assert "The variants of Copy equal" in result["notes"][0]


def test_a_renamed_dialect_is_still_compared(write_set, write_answers):
    answers, runs = write_answers(AB, AB), []
    for south in ("South", "Southern"):
        write_set(AB, dialect=["North", "North", south] * 100)
        benchmark = dialectgap.read_benchmark("s.csv", "v.csv")
        runs.append(dialectgap.evaluate(benchmark, answers, out=south))
    assert dialectgap.compare(*runs)[0].items == 300


def test_informants_are_unknown_if_some_rows_name_none(write_set, write_answers):
    write_set(AB, informant=["i1"] + [""] * 299)
    benchmark = dialectgap.read_benchmark("s.csv", "v.csv")
    [result] = dialectgap.evaluate(benchmark, write_answers(AB, AB))
    assert (result.gap.informants, result.notes) == (None, ())


def test_labels_that_the_set_lacks_are_wrong_and_counted(write_set, write_answers):
    write_set(AB)
    answers = write_answers(["c", *AB[1:]], ["c", "c", "d", *AB[3:]])
    [result] = dialectgap.evaluate(dialectgap.read_benchmark("s.csv", "v.csv"), answers)
    assert (result.standard.correct, result.variant.correct) == (299, 297)
    assert result.notes[0].startswith("1 standard and 3 variant answers have labels")


def test_a_filter_that_hits_dialect_more_is_a_finding(write_set, server, sentences):
    write_set(AB[:60])
    blocked = [text.replace(" ", "h ") for text in sentences[:12]]
    server.respond = lambda prompt, _: (
        (400, {"error": {"message": "Filtered.", "code": "content_filter"}})
        if any(text in prompt for text in blocked)
        else "a"
    )
    Path("p.toml").write_text('template = "{text}"')
    model = dialectgap.Model("m", base_url=server.url, prompt="p.toml")
    [result] = dialectgap.evaluate(dialectgap.read_benchmark("s.csv", "v.csv"), model)
    assert result.refused == {"standard": 0, "variant": 12}
    assert "more often in dialect, by 20.0 points" in result.warnings[-1]


def test_a_gate_sees_the_model_that_a_function_now_reads(write_set, sentences):
    write_set(AB)
    benchmark, model = dialectgap.read_benchmark("s.csv", "v.csv"), {"flips": False}

    def system(text):
        return "ab"[(sentences.index(text.replace("h", "")) + (model["flips"] and "h" in text)) % 2]

    assert dialectgap.evaluate(benchmark, system, out="run")[0].gap.points == 0
    model["flips"] = True
    assert dialectgap.evaluate(benchmark, system, out="run")[0].gap.points == 100


def test_a_sample_does_not_shrink_a_finished_result(write_set, write_answers):
    write_set(AB)
    benchmark, answers = dialectgap.read_benchmark("s.csv", "v.csv"), write_answers(AB, AB)
    for limit in (None, 5):
        results = dialectgap.evaluate(benchmark, answers, out="run", limit=limit)
    assert (results[0].gap.sources, dialectgap.load("run")[0].gap.sources) == (5, 300)
    assert "v" in results
    assert "other" not in results


def test_an_unfinished_benchmark_blocks_a_gate_but_not_a_report(write_set, write_table, cli):
    def system(text):
        if text == "Stop":
            raise KeyboardInterrupt
        return "ab"[len(text) % 2]

    write_set(AB[:10])
    dialectgap.evaluate(dialectgap.read_benchmark("s.csv", "v.csv"), system, out="run")
    later = write_table("later.csv", ("text", "label"), ("Go", "a"), ("Stop", "b"))
    with pytest.raises(KeyboardInterrupt):
        dialectgap.evaluate(dialectgap.read_benchmark(later), system, out="run", reuse=True)
    report = cli("report", "run", "--quiet")
    assert report.code == 0
    assert "has not finished them: later" in report.err
    assert cli("report", "run", "--max-gap", "100").code == 1


@pytest.mark.parametrize("as_function", [False, True])
@pytest.mark.parametrize(
    ("labels", "written"),
    [
        (["negative", "positive"], ["0", "1"]),
        (["negative", "positive"], ["negative", "positive."]),
        (["negative", "positive", "neutral"], ["negative", "pos", "neutral"]),
        (["negative", "positive", "neutral"], ["negative", "postive", "neutral"]),
        (["0", "1", "2"], ["1", "2", "3"]),
    ],
)
def test_labels_in_another_form_on_one_side_are_refused(
    write_set, write_answers, labels, written, as_function
):
    write_set(labels * 10)
    system = write_answers(labels * 10, written * 10)
    if as_function:
        system = dict(line.split(",") for line in Path("p.csv").read_text().splitlines()).get
    with pytest.raises(dialectgap.InputError, match="may stand for"):
        dialectgap.evaluate(dialectgap.read_benchmark("s.csv", "v.csv"), system)


def test_a_gap_in_a_dialect_of_near_copies_still_fails_the_gate(
    write_set, write_answers, evaluate_files, sentences
):
    def copy(rows):
        return rows[:312] + [[n, sentences[n], gold, "South"] for n, _, gold, _ in rows[312:]]

    write_set(AB * 2, copy, dialect=["North"] * 300 + ["South"] * 300)
    write_answers(AB * 2, AB + AB[1:13])
    assert evaluate_files("--max-gap", "1.5").code == 3


def test_a_spot_check_covers_a_rare_answer(write_set, sentences):
    write_set(["rare"] * 3 + ["usual"] * 297)
    benchmark, model = dialectgap.read_benchmark("s.csv", "v.csv"), {"blind": False}

    def system(text):
        seen = text.replace("h", "") in sentences[:3] and not (model["blind"] and "h" in text)
        return "rare" if seen else "usual"

    dialectgap.evaluate(benchmark, system, out="run")
    model["blind"] = True
    assert dialectgap.evaluate(benchmark, system, out="run")[0].gap.broken == 3
