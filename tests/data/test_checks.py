from pathlib import Path

import pytest

from dialectgap.data.catalogue import read_named, read_tables
from dialectgap.data.options import TableOptions
from dialectgap.data.summary import summarise
from dialectgap.data.suspects import garbled

# Model-written.
STANDARD = [
    ("1", "I do not know where my parcel is", "track"),
    ("2", "Please give me my money back", "refund"),
]
VARIANTS = [
    ("1", "Ah dinnae ken where ma parcel is", "track"),
    ("2", "Please gie me ma money back", "refund"),
]


def check(reading):
    return reading.findings()


@pytest.fixture
def found(write_table):
    def run(standard=STANDARD, variants=VARIANTS):
        write_table("s.csv", ("id", "text", "label"), *standard)
        write_table("v.csv", ("id", "text", "label"), *variants)
        findings = check(read_tables(TableOptions("s.csv", ["v.csv"] if variants else [])))
        return [(finding.check, finding.message) for finding in findings]

    return run


def test_a_clean_set_has_no_findings(found):
    assert found() == []
    assert check(read_named("sample")) == []


@pytest.mark.parametrize(
    ("variants", "name", "message"),
    [
        ([VARIANTS[0]], "unpaired", "s.csv, row 3: no variant rewrites it"),
        ([VARIANTS[0], STANDARD[1]], "unchanged", 'v.csv, row 3: "Please give me my money back"'),
        ([*VARIANTS, VARIANTS[0]], "duplicate", "v.csv, row 4: the same as v.csv, row 2"),
        ([VARIANTS[0], ("2", "Hurry, run!", "refund")], "misaligned", "v.csv, row 3"),
        (
            [VARIANTS[0], ("2", "Ah do not ken where my parcel is", "refund")],
            "misaligned",
            'and near "I do not know where my parcel is"',
        ),
    ],
)
def test_a_suspect_variant_is_named_with_its_row(found, variants, name, message):
    [finding] = found(variants=variants)
    assert finding[0] == name
    assert message in finding[1]


def test_the_same_text_with_two_labels_is_named(found):
    rows = [*STANDARD, ("3", STANDARD[0][1], "refund")]
    message = 's.csv, row 4: "refund", but "track" in s.csv, row 2.'
    assert found(rows, []) == [("conflicting-labels", message)]


def test_a_rare_label_is_a_typo_only_beside_a_common_one_like_it(found):
    labels = ["refund"] * 8 + ["plan_1"] * 8 + ["refnud", "cancel", "plan_2"]
    [finding] = found([(n, f"Text {n}", label) for n, label in enumerate(labels)], [])
    message = 's.csv, row 18: the label "refnud" has 1 row. Did you mean "refund", which has 8?'
    assert finding == ("label-typo", message)


def test_a_mistyped_dialect_and_a_single_label_are_named(write_table):
    dialects = ["Western"] * 4 + ["Westren", "Eastern"]
    rows = [(f"Text {n}", "yes", dialect) for n, dialect in enumerate(dialects)]
    reading = read_tables(TableOptions(write_table("s.csv", ("text", "label", "dialect"), *rows)))
    typo, single = check(reading)
    assert '"Westren" has 1 row. Did you mean "Western"' in typo.message
    assert single.check == "single-label"
    assert summarise(reading.benchmark).unpaired_dialects["Western"] == 4


def test_a_wide_file_names_the_dialect_of_a_suspect_cell():
    Path("w.csv").write_text("text,A,B,label\nThe child,The bairn,The child,x\nNo,Naw,Nae,y\n")
    findings = check(read_tables(TableOptions("w.csv", dialect_columns=["A", "B"])))
    assert [f.message[:16] for f in findings if f.check == "unchanged"] == ["w.csv, row 2 (B)"]


@pytest.mark.parametrize(
    ("text", "saved", "read_as"),
    [
        ("El año", "utf-8", "cp1252"),
        ("Más", "utf-8", "latin-1"),
        ("It’s", "utf-8", "cp1252"),
        ("It’s", "cp1252", "latin-1"),
        ("El año", "cp1252", "utf-8"),
        ("El año", "ascii", "ascii"),
        ("Привет", "utf-8", "cp1252"),
        ("Привет", "utf-8", "cp1251"),
        ("Привет", "cp1251", "cp1252"),
        *(("No sabía", "utf-8", page) for page in ("mac-roman", "cp1250", "cp437", "gbk")),
    ],
)
def test_a_wrong_encoding_leaves_a_trace(text, saved, read_as):
    assert garbled(text) is None
    assert garbled(text.encode(saved, "replace").decode(read_as, "replace"))


@pytest.mark.parametrize(
    "text",
    ["SÃO PAULO", "Äpfel, Âme, Åsa", "¿Qué? Sí", "a.php?id=1", "Ні", "l’école", "联通", "jääääre"],
)
def test_real_accents_and_question_marks_are_not_garbled(text):
    assert garbled(text) is None


@pytest.mark.slow
def test_the_release_has_the_papers_counts(release):
    basque, spanish = (summarise(read_named(f"xnlivar-{code}").benchmark) for code in ("eu", "es"))
    assert {name: n["rewrites"] for name, n in basque.change_types.items()} == {
        "dialectal": 223,
        "allocutive masculine": 37,
        "allocutive feminine": 20,
        "rewrite": 18,
    }
    assert [n["rewrites"] for n in spanish.change_types.values()] == [161, 61]
    sizes = {n: (s.pairs, s.informants, round(s.distance, 1)) for n, s in basque.dialects.items()}
    assert sizes == {
        "Central": (591, 7, 19.9),
        "Western": (240, 4, 24.8),
        "Navarrese": (63, 1, 16.9),
    }


@pytest.mark.slow
def test_the_basque_release_shows_its_known_oddities_and_nothing_else(release):
    findings = check(read_named("xnlivar-eu"))
    assert [f.check for f in findings] == ["duplicate"] * 6 + ["unchanged", "source", "source"]
    assert '"prem51"' in findings[-2].message
    assert '"prem57" and "prem154"' in findings[-1].message
