"""The analyses, through `Results.analyses`: on the reference predictions and on planted systems."""

import json
import random
import re
from dataclasses import replace

import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

import dialectgap
from dialectgap.analysis.chapters.breakdowns import macro_f1
from dialectgap.analysis.chapters.certainty import one_variant_per_source
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant
from dialectgap.tasks.label import LabelTask

ONE_TEXT = LabelTask(("text",), ("yes", "no"))
TWO_TEXTS = LabelTask(("story", "claim"), ("yes", "no"))


def benchmark(rows, task=ONE_TEXT):
    """Each row is (standard texts, label, {dialect: variant texts}), and is its own source."""
    standard, variants = [], []
    for n, (texts, label, rewrites) in enumerate(rows):
        shared = {"label": label, "source": str(n), "columns": {"Sales region": f"r{n % 2}"}}
        standard.append(Example(texts=texts, **shared))
        variants += [Variant(texts=t, dialect=d, standard=n, **shared) for d, t in rewrites.items()]
    return Benchmark(name="planted", task=task, standard=tuple(standard), variants=tuple(variants))


def analyse(data, system, **options):
    return dialectgap.evaluate(data, system).analyses(**options)


def finding(frame):
    [sentence] = frame.attrs["findings"].values()
    return sentence


def hears_casa(text):
    return "yes" if "casa" in text else "no"


@pytest.mark.slow
def test_the_reference_figures_are_reproduced(reference):
    tables = analyse("xnlivar-eu", dialectgap.Predictions(reference))

    distances = tables["distances"].set_index("dialect")["distance"].round(1).to_dict()
    assert distances == {"All": 21.0, "Western": 24.8, "Central": 19.9, "Navarrese": 16.9}
    assert tables["ablations"][["subset", "correct", "n"]].to_numpy().tolist() == [
        ["Standard set", 437, 621],
        ["All variants", 613, 894],
        ["Less-western", 572, 834],
        ["Less-central", 569, 834],
        ["No repetitions", 413, 621],
    ]
    tests = tables["tests"].set_index("test")
    assert tests.loc["Exact McNemar", ["broken", "repaired"]].tolist() == [49, 25]
    assert tests.loc["Exact McNemar", "p"] == pytest.approx(0.0071, abs=5e-5)
    # By hand, with Yates: 1242 * (|437 * 208 - 413 * 184| - 621)**2 / (621**2 * 850 * 392) = 1.972
    assert tests.loc["Chi-square, two samples", "p"] == pytest.approx(0.1603, abs=2e-4)
    assert tests.loc["Chi-square, association", "p"] < 1e-50

    [shared] = tables["shared_contrasts"].to_dict("records")
    assert (shared["first"], shared["second"], shared["shared"]) == ("Western", "Central", 19)
    assert tables["contrasts"].loc[0, "points"] == pytest.approx(4.52 - 3.29, abs=0.011)
    pooled = tables["pooled"].set_index("dialect").loc["Western"]
    assert pooled["pooled_variant"] == pytest.approx(100 * 153 / 240)
    assert pooled[["pooled_low", "pooled_high"]].tolist() == pytest.approx([-1.06, 9.40], abs=0.01)
    cells = tables["confusion_by_dialect"].query("group == 'All' and label == prediction")
    assert (cells["standard"].sum(), cells["variant"].sum()) == (635, 613)
    assert tables["composition"]["informants"].tolist() == [7, 1, 4]
    whole, explained, remaining = tables["overlap_test"]["points"][:3]
    assert explained + remaining == pytest.approx(whole) == pytest.approx(4.13, abs=0.005)


def test_hard_sentences_are_not_blamed_on_their_dialect():
    # South's sentences are wrong in the standard half of the time; its rewrites break 4 more.
    north = [((f"casa {n}",), "yes", {"North": (f"la casa {n}",)}) for n in range(40)]
    words = [("casa", "caha")] * 4 + [("casa", "casa")] * 16 + [("piso", "piho")] * 20
    south = [((f"{a} s{n}",), "yes", {"South": (f"{b} s{n}",)}) for n, (a, b) in enumerate(words)]
    table = analyse(benchmark(north + south), hears_casa)["sentences"]
    row = table.set_index("dialect").loc["South"]
    assert row[["shortfall", "from_sentences", "points"]].tolist() == pytest.approx([35, 25, 10])
    assert re.search(r"50.0% in the standard.* 75.0%.* part is 10.0", finding(table))


@pytest.fixture(scope="module")
def spelling_hurts(tmp_path_factory):
    """Coast respells the word that the system needs in 3 sentences of 4; Hills swaps another."""
    rows = [
        (
            (f"una casa bonita {n}",),
            "yes",
            {
                "Coast": (f"una caha bonita {n}" if n % 4 else f"una casa bonia {n}",),
                "Hills": (f"una casa guapa {n}",),
            },
        )
        for n in range(60)
    ]

    def system(text):
        return {"yes": 0.9, "no": 0.1} if "casa" in text else {"yes": 0.3, "no": 0.7}

    results = dialectgap.evaluate(benchmark(rows), system, out=tmp_path_factory.mktemp("run"))
    return results, results.analyses(by="sales-region", detect=5)


def test_the_kind_of_edit_that_hurts_is_found(spelling_hurts):
    _, tables = spelling_hurts
    kinds = tables["edit_kinds"].set_index("kind")["points"].to_dict()
    assert kinds == {
        "Respelled only": 75,
        "Reworded only": 0,
        "Any respelling": 75,
        "Any replacement": 0,
    }
    assert finding(tables["edit_kinds"]).startswith("The gap is larger with only new spellings")
    top = tables["respellings"].loc[0, ["dialect", "pattern", "times", "example"]]
    assert top.tolist() == ["Coast", "s→h", 45, "casa → caha"]
    assert tables["edit_mix"]["respelling"].tolist() == [50, 100, 0]


def test_the_harder_dialect_is_named(spelling_hurts):
    for name in ("contrasts", "shared_contrasts"):
        assert (
            finding(spelling_hurts[1][name])
            == "The gap is clearly larger for Coast than for Hills."
        )


def test_the_gap_in_probability_is_the_planted_one(spelling_hurts):
    points = spelling_hurts[1]["probability"]["points"]
    assert points.tolist() == pytest.approx([60 * 3 / 8, 60 * 3 / 4, 0])


def test_any_column_gives_a_breakdown_with_recall_and_confusion(spelling_hurts):
    _, tables = spelling_hurts
    by_region = tables["by_Sales region"]
    assert by_region["points"].tolist() == [37.5, 25, 50]
    assert by_region["p_holm"][1:].tolist() == pytest.approx(
        multipletests(by_region["p"][1:].astype(float), method="holm")[1]
    )
    assert tables["recall_by_Sales region"]["variant_recall"].tolist() == [62.5, 75, 50]
    assert tables["confusion_by_Sales region"]["variant"].tolist() == [45, 75, 15, 45, 30, 30]
    assert set(tables["power"]["target"]) == {5}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "sales regoin"}, 'Did you mean "Sales region"'),
        ({"by": "variant_correct"}, "is not a column"),
        ({"detect": 0}, "--detect takes a gap of"),
        ({"detect": float("nan")}, "--detect takes a gap of"),
    ],
)
def test_a_bad_option_is_refused(spelling_hurts, options, message):
    with pytest.raises(dialectgap.InputError, match=message):
        spelling_hurts[0].analyses(**options)


def test_what_a_run_cannot_fill_says_why(spelling_hurts):
    empty = {name: finding(table) for name, table in spelling_hurts[1].items() if table.empty}
    assert "no informant column" in empty.pop("by_informant")
    assert "no change_type column" in empty.pop("by_change_type")
    assert "no informant or change_type column" in empty.pop("composition")
    assert "dialectgap explain" in empty.pop("causes")
    assert "spans" in empty.pop("span_types")
    assert empty.keys() == {"overlap", "overlap_test"}
    assert all("one text" in why for why in empty.values())


@pytest.mark.parametrize(
    ("needs", "verdict"),
    [("overlap", "Overlap accounts for some"), ("a word", "Overlap does not account")],
)
def test_the_overlap_test_tells_a_word_matcher_from_another_system(needs, verdict):
    rng = random.Random(0)
    rows = []
    for n in range(150):
        shared, other = rng.choice(["perro", "can"]), rng.choice(["casa", "caha"])
        rewrite = {"South": (f"{shared} {other} {n}", "perro")}
        rows.append(((f"perro casa {n}", "perro"), "yes", rewrite))

    def system(story, claim):
        noise = story.endswith("7") and "caha" in story
        return "yes" if (claim if needs == "overlap" else "casa") in story or noise else "no"

    tables = analyse(benchmark(rows, TWO_TEXTS), system)
    assert finding(tables["overlap_test"]).startswith(verdict)
    kept = sum("perro" in rewrite["South"][0] for _, _, rewrite in rows)
    overlap = tables["overlap"].loc[0, ["standard_overlap", "variant_overlap"]]
    assert overlap.tolist() == pytest.approx([100, 100 * kept / 150])


def test_distance_is_measured_on_the_rewritten_originals_of_a_translated_run():
    data = benchmark(
        [(("kitten", "a long claim"), "yes", {"A": ("sitting", "a long claim")})], TWO_TEXTS
    )
    english = {"translation": ("the same", "the same")}
    standard, variant = (replace(each, **english) for each in data.examples())
    data = replace(data, standard=(standard,), variants=(variant,))
    row = analyse(data, lambda story, claim: "yes")["distances"].loc[0]
    assert (row["distance"], row["normalised"]) == (3, pytest.approx(100 * 3 / 7))


def test_macro_f1_counts_an_unanswered_item_against_recall_only():
    items = pd.DataFrame(
        {
            "label": list("aaaabb"),
            "variant_prediction": ["a", "a", "b", "", "b", "c"],
            "variant_score": [1, 1, 0, 0, 1, 0],
        }
    )
    # a: precision 1, recall 1/2. b: precision 1/2, recall 1/2.
    assert macro_f1(items, "variant") == pytest.approx(100 * (2 / 3 + 1 / 2) / 2)


def test_a_set_without_variants_gets_accuracy_recall_and_confusion():
    texts = {"casa 1": "North", "casa 2": "South", "piso 3": "South", "??": "South"}
    standard = tuple(
        Example(texts=(text,), label="yes", source=text, columns={"dialect": dialect})
        for text, dialect in texts.items()
    )
    data = Benchmark(name="unpaired", task=ONE_TEXT, standard=standard)
    tables = analyse(data, lambda text: None if text == "??" else hears_casa(text))
    assert tables["by_dialect"]["standard_accuracy"].tolist() == pytest.approx([50, 100, 100 / 3])
    overall = tables["confusion_by_dialect"].query("group == 'All'")
    assert overall.set_index("prediction")["standard"].to_dict() == {
        "yes": 2,
        "no": 1,
        "(no answer)": 1,
    }
    assert "no variants" in finding(tables["power"])


def test_the_seeded_subset_has_each_standard_example_once_in_any_order():
    data = benchmark([((f"t{n}",), "yes", {d: (f"{d}{n}",) for d in "ABC"}) for n in range(60)])
    chosen = [data.variants[at] for at in one_variant_per_source(data)]
    assert sorted(variant.standard for variant in chosen) == list(range(60))
    assert {variant.dialect for variant in chosen} == set("ABC")
    reverse = replace(data, variants=data.variants[::-1])
    assert {reverse.variants[at].texts for at in one_variant_per_source(reverse)} == {
        variant.texts for variant in chosen
    }


def test_with_many_dialects_the_largest_gap_is_corrected_for_every_possible_contrast():
    def rewrites(n):
        return {f"d{d:02}": (f"{'caha' if n % 12 <= d // 3 else 'casa'} {n}.",) for d in range(11)}

    rows = [((f"casa {n}",), "yes", rewrites(n)) for n in range(60)]
    table = analyse(benchmark(rows), hears_casa)["contrasts"]
    assert len(table) == 10
    assert table["p_holm"].min() == pytest.approx(55 * table["p"].min())


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_any_small_run_gives_finite_numbers_and_a_sentence_for_every_analysis(seed):
    rng = random.Random(seed)

    def text(n):
        return " ".join(
            rng.choices(["casa", "caha", "piso", "!", "猫"], k=rng.randint(1, 3))
        ), f"c{n}"

    dialects = ["All", "B", "C"][: 1 + seed % 3]
    rows = [
        (text(n), rng.choice(["yes", "no"]), {d: text(n) for d in dialects})
        for n in range(1 + seed**2)
    ]
    tables = analyse(benchmark(rows, TWO_TEXTS), lambda *texts: rng.choice(["yes", "no", None]))
    assert tables["by_dialect"]["group"].is_unique
    for table in tables.values():
        assert finding(table).endswith(".")
        assert not re.search(r"\b(nan|inf|None)\b", finding(table))
        json.dumps(
            table.astype(object).where(table.notna(), None).to_dict("records"), allow_nan=False
        )
