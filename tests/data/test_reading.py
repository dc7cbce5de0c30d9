import logging
from pathlib import Path

import pytest

from dialectgap import InputError, read_benchmark
from dialectgap.data.catalogue import load_benchmark
from dialectgap.tasks.label import NLI, LabelTask

HEADER = ("premise", "hypothesis", "label")
STANDARD = [
    HEADER,
    ("P1", "H1", "entailment"),
    ("P1", "H2", "neutral"),
    ("P2", "H3", "contradiction"),
]
VARIANTS = [HEADER, ("V2", "H3", "contradiction"), ("V1", "H1", "entailment")]


def pairs(benchmark):
    return sorted(
        (v.dialect, benchmark.standard[v.standard].texts[0], v.texts[0], v.label)
        for v in benchmark.variants
    )


@pytest.fixture
def read(write_table):
    def both(standard=STANDARD, variants=VARIANTS, **options):
        files = write_table("standard.tsv", *standard), write_table("western.tsv", *variants)
        return read_benchmark(*files, **options)

    return both


def test_variants_pair_by_the_unchanged_text_and_take_the_files_name(read):
    benchmark = read()
    assert pairs(benchmark) == [
        ("western", "P1", "V1", "entailment"),
        ("western", "P2", "V2", "contradiction"),
    ]
    first, second, third = (example.source for example in benchmark.standard)
    assert first == second != third


def test_numbers_are_read_in_xnlis_order_with_a_note(read, caplog):
    caplog.set_level(logging.INFO, "dialectgap")
    numbered = read(variants=[HEADER, ("V2", "H3", "2.0"), ("V1", "H1", " 0")])
    assert "0 entailment, 1 neutral, 2 contradiction" in caplog.text
    assert pairs(numbered) == pairs(read())


def test_contradictory_is_no_fourth_class(read):
    benchmark = read(standard=[*STANDARD[:3], ("P2", "H3", "Contradictory")])
    assert benchmark.task == NLI
    assert benchmark.standard[2].label == "contradiction"


@pytest.mark.parametrize("side", ["standard", "variants"])
@pytest.mark.parametrize("none", ["-", "-1"])
def test_a_row_without_gold_is_dropped_from_both_sides_and_counted(read, side, none):
    tables = {"standard": STANDARD, "variants": VARIANTS}
    tables[side] = [(p, h, none if h == "H3" else label) for p, h, label in tables[side]]
    benchmark = read(**tables)
    assert (len(benchmark.standard), len(benchmark.variants)) == (2, 1)
    assert "1 standard row and 1 variant row" in benchmark.notes[0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            ("V", "H2", "contradicion"),
            r'western.tsv, row 4: label "contradicion".*"contradiction"\?',
        ),
        (("V", "H9", "neutral"), r'western.tsv, row 4: no row of .*standard.tsv has the text "H9"'),
        (("V", "H2", "entailment"), r'western.tsv, row 4: .*standard.tsv, row 3\) has "neutral"'),
        (("", "H2", "neutral"), r'western.tsv, row 4: "premise" is empty'),
        (("V", "H2", ""), r"western.tsv, row 4: the label is empty"),
    ],
)
def test_a_bad_row_is_named_with_its_file(read, row, message):
    with pytest.raises(InputError, match=message):
        read(variants=[*VARIANTS, row])


def test_a_missing_column_lists_what_was_found(read):
    with pytest.raises(InputError, match=r'no column "hypothesis". Found: premise, hipotesis'):
        read(variants=[("premise", "hipotesis", "label"), *VARIANTS[1:]])


def test_a_hypothesis_under_two_premises_is_ambiguous_without_ids(read):
    standard = [*STANDARD, ("P3", "H1", "entailment")]
    with pytest.raises(InputError, match="row 3: ambiguous, since rows 2, 5 of"):
        read(standard)
    with_sources = read(
        [("prem_id", *HEADER), *((row[0], *row) for row in standard[1:])],
        [("prem_id", *HEADER), ("P3", "V3", "H1", "entailment")],
    )
    assert pairs(with_sources) == [("western", "P3", "V3", "entailment")]


def test_ids_that_only_number_each_files_rows_are_caught(read):
    standard = [("id", *HEADER), ("1", "P1", "H1", "neutral"), ("2", "P2", "H2", "neutral")]
    variants = [("id", *HEADER), ("1", "V2", "H2", "1"), ("2", "V1", "H1", "1")]
    with pytest.raises(InputError, match=r"row 2: .*--pair-by text"):
        read(standard, variants)
    assert pairs(read(standard, variants, pair_by="text"))[0][1:3] == ("P1", "V1")


def test_one_text_pairs_by_id_and_keeps_its_own_labels(read):
    benchmark = read(
        [("id", "text", "label"), ("7", "good", "1"), ("007", "bad", "-1")],
        [("ID", "Text", "Label"), ("007", "baad", "-1"), ("7", "gud", "1.0")],
    )
    assert benchmark.task == LabelTask(("text",), ("-1", "1"))
    assert pairs(benchmark) == [("western", "bad", "baad", "-1"), ("western", "good", "gud", "1")]


def test_position_is_used_only_on_request_and_only_if_labels_agree(read):
    standard = [("text", "label"), ("good", "pos"), ("bad", "neg")]
    variants = [("text", "label"), ("gud", "pos"), ("baad", "neg")]
    with pytest.raises(InputError, match="--pair-by position"):
        read(standard, variants)
    assert pairs(read(standard, variants, pair_by="position"))[0][1:3] == ("bad", "baad")
    with pytest.raises(InputError, match="A rewrite keeps its label"):
        read(standard, [variants[0], variants[2], variants[1]], pair_by="position")


def test_a_dialects_spellings_are_one_dialect(read):
    rows = [
        ("Western", "V1", "H1", "0"),
        ("western ", "V1", "H2", "1"),
        ("Western", "V2", "H3", "2"),
    ]
    benchmark = read(variants=[("dialect", *HEADER), *rows])
    assert {variant.dialect for variant in benchmark.variants} == {"Western"}


def test_a_wide_file_gives_a_variant_for_each_filled_cell(write_table):
    rows = [("text", "North", "South", "label"), ("a", "an", "as", "x"), ("b", "", "bs", "y")]
    benchmark = read_benchmark(write_table("wide.csv", *rows), dialect_columns=["North", "South"])
    assert pairs(benchmark) == [
        ("North", "a", "an", "x"),
        ("South", "a", "as", "x"),
        ("South", "b", "bs", "y"),
    ]


def test_a_benchmark_file_maps_columns_labels_dialects_and_rows(write_table):
    write_table(
        "all.csv",
        ("clave", "frase", "clase", "zona"),
        ("1", "hola", "S", "std"),
        ("2", "adiós", "1", "std"),
        ("2", "adió", "despedida", "AND"),
        ("1", "hello", "S", "other"),
    )
    Path("mine.toml").write_text("""
        labels = ["saludo", "despedida"]
        label_names = { S = "saludo" }
        dialect_names = { and = "Andalusia" }
        columns = { texts = ["frase"], label = "clase", id = "clave", dialect = "zona" }
        standard = { file = "all.csv", where = { zona = "std" } }
        variants = [{ file = "all.csv", where = { zona = ["and"] } }]
    """)
    benchmark = load_benchmark("mine.toml")
    assert [example.label for example in benchmark.standard] == ["saludo", "despedida"]
    assert pairs(benchmark) == [("Andalusia", "adiós", "adió", "despedida")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[standard]\nfiel = "a.tsv"', r'unknown key "standard.fiel". Did you mean "file"\?'),
        ("format = 3", "Upgrade dialectgap"),
        ("[standard", "not valid TOML"),
    ],
)
def test_a_wrong_benchmark_file_says_what_is_wrong(content, message):
    Path("mine.toml").write_text(content)
    with pytest.raises(InputError, match=message):
        load_benchmark("mine.toml")


def test_a_larger_sample_contains_a_smaller_one_with_all_its_pairs():
    whole = load_benchmark("sample")
    small, large = whole.sample(4), whole.sample(9)
    assert (len(small.variants), len(large.variants)) == (12, 27)
    assert set(pairs(small)) < set(pairs(large)) < set(pairs(whole))
    assert pairs(small) != pairs(whole.sample(4, seed=1))


@pytest.mark.parametrize(
    ("file", "rows", "quotes"),
    [
        ("basque-three-dialects/central.tsv", 300, None),
        ("basque-three-dialects/navarrese-lapurdian.tsv", 300, None),
        ("basque-three-dialects/standard.tsv", 300, None),
        ("basque-three-dialects/western.tsv", 300, None),
        ("glue-layout/val.tsv", 1268, 'called "The Alien", based'),
        ("mnli/taxinli10k.tsv", 10_071, "\"But it's for us"),
        ("nusax/indonesian.test.csv", 400, None),
        ("nusax/indonesian.train.csv", 500, None),
        ("nusax/minangkabau.test.csv", 400, None),
        ("xnli/dev.en.jsonl", 2490, None),
        ("xnli/dev.es.jsonl", 2490, None),
        ("xnli/test.en.jsonl", 5010, None),
        ("xnli-layout/esxnli.tsv", 4980, '"Zlatan sabe defender la pelota", '),
    ],
)
@pytest.mark.slow
def test_public_corpora_are_read_whole(outside_data, file, rows, quotes):
    benchmark = read_benchmark(outside_data / "corpora" / file)
    assert len(benchmark.standard) == rows
    assert len(benchmark.task.labels) == 3
    assert quotes is None or any(quotes in example.texts[0] for example in benchmark.standard)


def test_two_variant_files_of_one_name_do_not_merge(write_table):
    standard = write_table("s.tsv", *STANDARD)
    files = write_table("test.tsv", *VARIANTS), write_table("test.csv", *VARIANTS)
    with pytest.raises(InputError, match="both would be one dialect"):
        read_benchmark(standard, files)
    with pytest.raises(InputError, match="given twice"):
        read_benchmark(standard, [files[0], "test.tsv"])


def test_minus_one_outside_nli_is_not_dropped_in_silence(write_table):
    write_table("a.csv", ("text", "label"), ("bad", "-1"), ("so-so", "0"), ("good", "1"))
    Path("a.toml").write_text('labels = ["neg", "mid", "pos"]\nstandard.file = "a.csv"')
    with pytest.raises(InputError, match=r'row 2: label "-1".*label_names'):
        load_benchmark("a.toml")


@pytest.mark.parametrize(
    ("column", "dialect"),
    [("Probintzia", "Western"), ("herrialdea", "Western"), ("dialect", "Bizkaia")],
)
def test_a_users_table_in_xnlivars_layout_gets_its_english_names(read, column, dialect):
    header = (column, "ann_id", "change_type", *HEADER)
    [variant] = read(variants=[header, ("Bizkaia", "b1", "Toka", *VARIANTS[1])]).variants
    assert variant.dialect == dialect
    assert variant.columns == {"informant": "b1", "change_type": "allocutive masculine"}
