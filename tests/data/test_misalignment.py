"""Real sentences that are paired wrongly raise a doubt, and sound sets raise none."""

import random

import pandas as pd
import pytest

from dialectgap import read_benchmark
from dialectgap.storage.tables import read_table

pytestmark = pytest.mark.slow

XSID, NUSAX = "mainlp+xsid/data/xSID-0.7", "IndoNLP+nusax/datasets/sentiment"
SIB, COPA = "dadelani+sib-200/data/annotated", "clarinsi+dialect-copa"
REDIAL = "fangru-lin+redial_dialect_robustness_fairness/data/redial/redial_gold"
REGIONAL = "acehnese balinese banjarese buginese javanese madurese minangkabau sundanese toba_batak"
SIB_VARIETIES = {
    "arb_Arab": "aeb_Arab ajp_Arab apc_Arab ary_Arab arz_Arab",
    "ita_Latn": "fur_Latn lij_Latn lmo_Latn scn_Latn srd_Latn vec_Latn",
    "zho_Hant": "yue_Hant",
}


@pytest.fixture(scope="module")
def parallel(outside_data):
    """Each sound set's standard sentences and their rewrites, in the same order."""

    def texts(file, column="text", sheet=None):
        table = read_table(outside_data / "catalogue" / file, [column], sheet=sheet)
        return [cells[table.column([column])] for _, cells in table.rows]

    sets = {}
    for standard, variety in [("de", "de-muc"), ("de", "de-st"), ("de", "gsw"), ("it", "nap")]:
        sets[variety] = [texts(f"{XSID}/{name}.test.conll") for name in (standard, variety)]
    by_id = dict(zip(*(texts(f"{XSID}/no.test.conll", key) for key in ("id", "text")), strict=True))
    sentences, informants = (sorted({name.split("/")[n] for name in by_id}) for n in (0, 1))
    bokmal, *others = ([by_id[f"{s}/{who}"] for s in sentences] for who in informants)
    sets |= {f"no-{n}": [bokmal, each] for n, each in enumerate(others)}
    for variety in REGIONAL.split():
        sets[variety] = [texts(f"{NUSAX}/{name}/test.csv") for name in ("indonesian", variety)]
    for standard, varieties in SIB_VARIETIES.items():
        for variety in varieties.split():
            sets[variety] = [texts(f"{SIB}/{name}/test.tsv") for name in (standard, variety)]
    for variety in ("sl-cer", "hr-ckm", "sr-tor"):
        files = (f"{COPA}/copa-{name}/train.jsonl" for name in (variety[:2], variety))
        sets[variety] = [texts(file, "premise") for file in files]
    for name in ("math", "logic"):
        sides = "vanilla.original", "vanilla.aave"
        sets[name] = [texts(f"{REDIAL}/{name}.json", "prompt", side) for side in sides]
    return sets


def doubts(standard, variants):
    """Pair the texts in order. One label for all leaves the texts as the only evidence."""
    frames = (pd.DataFrame({"text": texts, "label": "a"}) for texts in (standard, variants))
    tables = (frame.rename_axis("id") for frame in frames)
    return read_benchmark(*tables, accept=["garbled", "single-label"]).doubts


def test_no_sound_set_raises_a_doubt(parallel):
    assert len(parallel) == 40
    assert [name for name, sides in parallel.items() if doubts(*sides)] == []


def shuffled(rows, choose):
    return choose.sample(rows, len(rows))


def shifted(rows, choose):
    start = choose.randrange(len(rows) - 10)
    return rows[:start] + rows[start + choose.randint(1, 3) :]


def subset(rows, choose):
    return [rows[n] for n in sorted(choose.sample(range(len(rows)), len(rows) // 2))]


def partly_shuffled(rows, choose):
    return shuffled(rows[: len(rows) // 3], choose) + rows[len(rows) // 3 :]


@pytest.mark.parametrize("mispair", [shuffled, shifted, subset, partly_shuffled])
def test_every_wrong_pairing_raises_a_doubt(parallel, mispair):
    choose, missed, false_alarms = random.Random(mispair.__name__), [], []
    for name, (standard, variants) in parallel.items():
        size = choose.choice([40, 100, 200])
        start = choose.randrange(len(standard) - size)
        standard, variants = standard[start : start + size], variants[start : start + size]
        false_alarms += [name] * len(doubts(standard, variants))
        if not any(doubt.voids_gap for doubt in doubts(standard, mispair(variants, choose))):
            missed.append(name)
    assert (missed, false_alarms) == ([], [])


def test_the_known_shift_in_a_published_set_is_found_at_its_row(outside_data):
    files = (outside_data / "catalogue" / XSID / f"{name}.test.conll" for name in ("de", "de-ba"))
    benchmark = read_benchmark(*files, pair_by="position", skip_bad_rows=True)
    assert (len(benchmark.variants), [d.check for d in benchmark.doubts]) == (148, ["skipped"])


def test_a_translation_into_an_unrelated_language_raises_none(release):
    files = release / "data/eu/xnli-eu-original.tsv", release / "data/es/xnli-es-original.tsv"
    assert read_benchmark(*files, pair_by="position").doubts == ()
