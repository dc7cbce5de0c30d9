import json
import random
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from dialectgap import InputError, Predictions, compare, evaluate, leaderboard
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant
from dialectgap.tasks.label import LabelTask

TASK = LabelTask(("text",), ("yes", "no"))
SOURCES = range(120)


def gold(source):
    return TASK.labels[source % 2]


def rewrites(source):
    """The first sources have more rewrites, so weighting pairs would give other figures."""
    return [f"v{n} {source}" for n in range(5 if source < 10 else 1)]


def benchmark(sources=SOURCES, name="set", dialects=("North", "South")):
    standard = [Example(texts=(f"s {s}",), label=gold(s), source=str(s)) for s in sources]
    variants = [
        Variant(texts=(text,), label=gold(s), source=str(s), dialect=dialects[s >= 60], standard=n)
        for n, s in enumerate(sources)
        for text in rewrites(s)
    ]
    return Benchmark(name=name, task=TASK, standard=tuple(standard), variants=tuple(variants))


def run(out, wrong, *benchmarks):
    def system(text):
        return gold(int(text.split()[1]) + (text in wrong))

    return evaluate(benchmarks or benchmark(), system, out=out)


def mistakes(seed, standard, variant):
    chance = random.Random(seed).random
    return {f"s {s}" for s in SOURCES if chance() < standard} | {
        text for s in SOURCES for text in rewrites(s) if chance() < variant
    }


def by_source(wrong):
    standard = np.array([100.0 * (f"s {s}" not in wrong) for s in SOURCES])
    variant = np.array([100 * np.mean([t not in wrong for t in rewrites(s)]) for s in SOURCES])
    return {"standard": standard, "variant": variant, "gap": standard - variant}


def assert_is_paired_t(found, differences):
    test = stats.ttest_1samp(differences, 0)
    expected = differences.mean(), *test.confidence_interval(), test.pvalue
    assert (found.points, found.low, found.high, found.p) == pytest.approx(expected)


def test_each_difference_is_scipys_paired_t_over_sources():
    a, b = mistakes(1, 0.2, 0.6), mistakes(2, 0.2, 0.2)
    [found] = compare(run("a", a), run("b", b))
    assert (found.items, found.sources, found.notes) == (160, 120, ())
    for measure in ("standard", "variant", "gap"):
        assert getattr(found, measure).a.mean == pytest.approx(by_source(a)[measure].mean())
        assert_is_paired_t(getattr(found, measure), by_source(b)[measure] - by_source(a)[measure])
    change = by_source(b)["gap"] - by_source(a)["gap"]
    assert_is_paired_t(found.dialects["North"], change[:60])
    first = min(found.dialects.values(), key=lambda each: each.p)
    assert first.p_holm == pytest.approx(2 * first.p)
    assert "points higher" in found.conclusion
    assert "points smaller" in found.conclusion


def test_seeds_give_their_spread_and_no_more_sources():
    a = [mistakes(seed, 0.2, 0.5) for seed in (1, 2, 3)]
    b = [mistakes(seed, 0.2, 0.3) for seed in (4, 5)]
    runs_a = [run(f"a{n}", wrong) for n, wrong in enumerate(a)]
    [found] = compare(runs_a, [run(f"b{n}", wrong) for n, wrong in enumerate(b)])
    gaps_a, gaps_b = (np.array([by_source(wrong)["gap"] for wrong in side]) for side in (a, b))
    assert found.gap.a.values == pytest.approx(gaps_a.mean(axis=1))
    assert found.gap.a.sd == pytest.approx(gaps_a.mean(axis=1).std(ddof=1))
    assert_is_paired_t(found.gap, gaps_b.mean(axis=0) - gaps_a.mean(axis=0))
    welch = stats.ttest_ind(gaps_a.mean(axis=1), gaps_b.mean(axis=1), equal_var=False)
    assert found.gap.p_seeds == pytest.approx(welch.pvalue)

    [row] = leaderboard(seeds={"a": runs_a})
    assert row.gap_sd == pytest.approx(found.gap.a.sd)
    assert_is_paired_t(row.gap, gaps_a.mean(axis=0))


def test_one_failed_seed_is_not_called_a_better_system():
    usual = mistakes(1, 0.1, 0.1)
    a = [run("a1", usual), run("a2", mistakes(2, 0.1, 0.9))]
    [found] = compare(a, [run("b1", usual), run("b2", usual)])
    assert found.variant.p < 0.001
    assert "seeds alone could do that" in found.conclusion


def test_one_run_is_not_called_better_than_seeds_that_vary_as_much():
    seeds = [run(f"a{n}", mistakes(n, 0.1, rate)) for n, rate in enumerate((0.1, 0.4, 0.7))]
    [found] = compare(seeds, run("b", mistakes(9, 0.1, 0.15)))
    assert found.variant.p < 0.001
    assert "seeds alone could do that" in found.conclusion


def test_a_gap_closed_by_getting_worse_is_said_to_be():
    in_dialect = {text for s in range(40) for text in rewrites(s)}
    [found] = compare(run("a", in_dialect), run("b", in_dialect | {f"s {s}" for s in range(40)}))
    assert found.gap.points == pytest.approx(-100 / 3)
    assert "mostly from lower accuracy on standard text" in found.conclusion


def test_items_are_matched_by_text_whatever_their_order_and_names():
    wrong = mistakes(1, 0.3, 0.5)
    other = benchmark(range(99, 49, -1), name="renamed", dialects=("n", "s"))
    [found] = compare(run("a", wrong), run("b", wrong, other))
    assert (found.items, found.gap.points) == (50, 0)
    assert found.variant.a.mean == pytest.approx(by_source(wrong)["variant"][50:100].mean())
    assert "cover different items" in found.notes[0]
    assert "a has 160" in found.notes[0]


@pytest.mark.slow
def test_a_translated_run_is_paired_with_an_untranslated_one(reference):
    a = evaluate("xnlivar-eu", Predictions(reference))
    b = evaluate("xnlivar-eu", lambda premise, hypothesis: "neutral", translate="released")
    [found] = compare(a, b)
    assert (found.items, found.sources) == (894, 207)
    assert (found.gap.points, found.gap.low, found.gap.high) == pytest.approx(
        (-4.13, -6.71, -1.55), abs=0.005
    )


def test_two_dialects_with_one_wording_stay_apart():
    south = benchmark(range(60, 70))
    north = tuple(replace(variant, dialect="North") for variant in south.variants)
    both = replace(south, variants=north + south.variants)
    [found] = compare(run("a", set(), both), run("b", set(), south))
    assert (found.items, list(found.dialects)) == (10, ["South"])


def test_without_variants_only_accuracy_is_compared():
    a, b = mistakes(1, 0.5, 0), mistakes(2, 0.2, 0)
    comparisons = compare(run("a", a), run("b", b, replace(benchmark(), variants=())))
    found = comparisons["set"]
    assert (found.variant, found.gap, found.items) == (None, None, 120)
    assert_is_paired_t(found.standard, by_source(b)["standard"] - by_source(a)["standard"])
    assert "share no variant" in found.notes[0]
    assert comparisons.to_frame()[["measure", "b"]].values.tolist() == [
        ["standard", pytest.approx(by_source(b)["standard"].mean())]
    ]


def test_a_benchmark_that_one_run_lacks_is_named(caplog):
    a = run("a", set(), benchmark(), benchmark(range(5), name="extra"))
    assert [found.benchmark for found in compare(a, run("b", set()))] == ["set"]
    assert "extra" in caplog.text


def test_a_constant_answer_is_pointed_out():
    [found] = compare(run("a", set()), evaluate(benchmark(), lambda text: "no", out="b"))
    assert found.notes[0].startswith('b: The system answered "no"')
    assert found.conclusion.endswith("since a constant answer has none.")


def test_runs_that_share_no_item_are_refused():
    with pytest.raises(InputError, match="share no item"):
        compare(run("a", set(), benchmark(range(9))), run("b", set(), benchmark(range(9, 20))))


def test_the_command_takes_seeds_on_each_side_of_vs(cli):
    named = benchmark(dialects=("[bold]North\x1b[2J", "South"))
    for seed, out in enumerate(["a1", "a2", "b1", "b2"]):
        run(out, mistakes(seed, 0.2, 0.4), named)
    document = cli("compare", "a1", "a2", "vs", "b1", "--json").json
    assert document == json.loads(json.dumps(compare(["a1", "a2"], "b1").to_dict()))
    assert document["format"] == 1
    assert [each["run"] for each in document["comparisons"][0]["a"]] == ["a1", "a2"]

    text = cli("compare", "a1", "a2", "vs", "b1", "b2").out
    accuracies = [by_source(mistakes(seed, 0.2, 0.4))["variant"].mean() for seed in (0, 1)]
    assert f"{np.mean(accuracies):.2f} ±{np.std(accuracies, ddof=1):.1f}" in text
    assert "[bold]North" in text
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a", "Name two runs"),
        ("a a a", "with one `vs`"),
        ("a vs", "at least one run on each side"),
        ("a ./a/ vs a", "named twice"),
        ("a absent", "absent is not a run"),
    ],
)
def test_bad_arguments_get_one_message(cli, arguments, message):
    run("a", set())
    outcome = cli("compare", *arguments.split())
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
