"""A normaliser's files, and corrections to its word list."""

import csv
import io
import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialectgap.errors import InputError
from dialectgap.rewriters.normaliser.learning import learn
from dialectgap.rewriters.normaliser.normaliser import Normaliser
from dialectgap.rewriters.normaliser.pairs import Pair

FORMAT_1 = Path(__file__).parents[2] / "runs" / "fix-format-1"
VARIANT = "De bairns are walkin de wee table."
STANDARD = "The children are walking the little table."
ODD_TEXT = st.lists(st.sampled_from("aẞİıǅΣ語กิـ\u064e\u0301\u200d =@-'’´·.\"1"), min_size=1).map(
    "".join
)


def read_rows(folder):
    text = (folder / "words.tsv").read_text(encoding="utf-8-sig")
    return list(csv.reader(text.splitlines(), delimiter="\t"))


def corrected(folder, *added, without=()):
    """Load the folder after deleting the rows that begin as in `without`, and adding others."""
    rows = [row for row in read_rows(folder) if f"{row[0]}>{row[1]}" not in without]
    lines = ["\t".join(row) for row in rows] + list(added)
    (folder / "words.tsv").write_text("\n".join(lines), encoding="utf-8")
    return Normaliser.load(folder)


def test_a_saved_normaliser_is_the_same_when_loaded(normaliser, folder):
    (folder / "README.md").write_text("mine")
    normaliser.save(folder)
    loaded = Normaliser.load(str(folder))
    assert (loaded(VARIANT), loaded.dialects) == (STANDARD, ("North",))
    assert loaded.identity == normaliser.identity
    assert {f.name for f in folder.glob("*.*") if f.suffix} == {
        "README.md",
        "normaliser.json",
        "words.tsv",
    }
    assert read_rows(folder)[0] == ["variant", "standard", "dialects", "count"]
    assert ["mundy", "Monday", "North"] in [row[:3] for row in read_rows(folder)]


@pytest.mark.slow
def test_production_use_imports_no_heavy_package(folder):
    code = (
        "import sys; from dialectgap import Normaliser;"
        "HEAVY = {'torch', 'pandas', 'scipy', 'numpy', 'wordfreq'};"
        "print(Normaliser.load(sys.argv[1])(sys.argv[2]), HEAVY & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, folder, VARIANT], text=True)
    assert printed.strip() == f"{STANDARD} set()"


def test_threads_and_pickled_copies_agree(folder, pairs):
    loaded = corrected(folder, "table\tdesk")
    copy, texts = pickle.loads(pickle.dumps(loaded)), [pair.variant for pair in pairs]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(loaded, texts)) == list(map(copy, texts))
    assert copy(VARIANT).endswith("desk.")


def test_something_other_than_text_is_refused(normaliser):
    with pytest.raises(InputError, match="one text, not a list"):
        normaliser([VARIANT])


@pytest.mark.parametrize(
    ("added", "without", "text", "expected"),
    [
        (["wee\tsmall\tNorth\t1"], ["wee>little"], "De wee table", "The small table"),
        (["wee\tsmall\tNorth"], [], "De wee table", "The small table"),
        (["Wee\tvery small"], [], "De wee table. Wee!", "The very small table. Very small!"),
        (["wee\twee"], [], "De wee table", "The wee table"),
        (["wee\t\tNorth"], ["wee>little"], "De wee table", "The wee table"),
        ([], ["wee>little"], "De wee table", "The wee table"),
        ([], ["walkin>walking"], "De bairns are walkin", "The children are walkin"),
        (["drinkin"], [], "De bairns are drinkin", "The children are drinkin"),
        ([], ["dere>their"], "I lift dere wee table", "I lift there little table"),
        (["dere\tthere\tNorth"], [], "I lift dere wee table", "I lift there little table"),
        (["body\tbody"], [], "Is sum body walkin", "Is sum body walking"),
        ([], ["sum body>somebody"], "Is sum body walkin", "Is sum body walking"),
        (["de wee\tthat"], [], "We are walkin de wee table", "We are walking that table"),
        (["gr8\tgreat"], [], "The table is gr8", "The table is great"),
        (["xyzzy\tLondon\tNorth"], [], "xyzzy", "London"),
        (["table\tdesk"], [], "We are walking the table", "We are walking the desk"),
        (["table\tdesk\tNorth"], [], "We are walking the table", "We are walking the table"),
        (["table\tdesk\tNorth"], [], "We are walkin de table", "We are walking the desk"),
    ],
)
def test_a_correction_takes_effect(normaliser, folder, added, without, text, expected):
    loaded = corrected(folder, *added, without=without)
    assert loaded(text) == expected
    assert loaded.identity != normaliser.identity
    loaded.save(folder / "copy")
    assert Normaliser.load(folder / "copy").identity == loaded.identity


def test_deleting_every_row_leaves_the_listed_words_alone(folder):
    every = [f"{row[0]}>{row[1]}" for row in read_rows(folder)[1:]]
    assert corrected(folder, without=every)(VARIANT) == VARIANT


@pytest.mark.parametrize(
    ("encoding", "separator", "quoting", "case"),
    [
        ("utf-8", "\t", csv.QUOTE_ALL, str),
        ("utf-16", "\t", csv.QUOTE_MINIMAL, str.upper),
        ("utf-8-sig", ";", csv.QUOTE_MINIMAL, str.title),
        ("utf-8-sig", ",", csv.QUOTE_ALL, str.lower),
    ],
)
def test_saving_in_a_spreadsheet_corrects_nothing(
    normaliser, folder, encoding, separator, quoting, case
):
    header, *rows = ([*map(case, row[::-1]), ""] for row in read_rows(folder))
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerows([[*header[:-1], "notes"], [""] * 5, *sorted(rows), [], [""] * 5])
    (folder / "words.tsv").write_bytes(text.getvalue().encode(encoding))
    assert Normaliser.load(folder).identity == normaliser.identity


@pytest.mark.slow
@settings(max_examples=12)
@given(ODD_TEXT, ODD_TEXT, st.sampled_from(["", "=A1", "a|b", '"', "-x\ty"]))
def test_any_words_are_read_back_as_written_and_none_is_a_formula(
    tmp_path_factory, pairs, standard, variant, dialect
):
    folder = tmp_path_factory.mktemp("any")
    normaliser = learn(
        Pair(f"{pair.standard[:20]} {standard}", f"{pair.variant[:20]} {variant}", dialect)
        for pair in pairs[:45]
    )
    normaliser.save(folder)
    assert Normaliser.load(folder).identity == normaliser.identity
    assert not any(cell.startswith(tuple("=+-@")) for row in read_rows(folder) for cell in row)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            ["wee\tsmall", "wee\ttiny"],
            r'row \d+: "wee" is corrected to "tiny" here, and to "sm',
        ),
        (["wee\tsmall\tNorf"], r'row \d+: the dialect "Norf" is not one of North'),
        (["???\tsmall"], "is not a word"),
        (["wee small"], 'nothing under "standard"'),
    ],
)
def test_a_bad_row_is_named(folder, rows, message):
    with pytest.raises(InputError, match=message):
        corrected(folder, *rows)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("normaliser.json", None, "is not a normaliser: it has no normaliser.json"),
        ("words.tsv", None, "has no words.tsv"),
        ("normaliser.json", b'{"format": 1, "dial', "is damaged"),
        ("normaliser.json", {"dialects": {}}, "is damaged"),
        ("normaliser.json", {"bigrams": {"a": {"b": 0}}}, "is damaged"),
        ("normaliser.json", {"format": 3}, "has format 3.*Upgrade dialectgap"),
        ("words.tsv", b"", "no rows"),
        ("words.tsv", b"from\tto\nwee\tsmall", 'no column "variant"'),
        ("words.tsv", "variant\tstandard\nwée\tsmall".encode("cp1252"), "again as UTF-8"),
    ],
)
def test_a_missing_damaged_or_newer_file_is_refused(folder, file, content, message):
    if isinstance(content, dict):
        content = json.dumps(json.loads((folder / file).read_bytes()) | content).encode()
    (folder / file).unlink()
    if content is not None:
        (folder / file).write_bytes(content)
    with pytest.raises(InputError, match=message):
        Normaliser.load(folder)


@pytest.fixture(scope="module")
def accented(sentences):
    return learn(Pair(text, text.replace("l", "ł").replace("e ", "é ")) for text in sentences)


@pytest.mark.parametrize(
    "garble",
    [
        lambda text: text.encode().decode("mac-roman"),
        lambda text: text.encode().decode("latin-1"),
        lambda text: text.encode("cp1252", "replace").decode("cp1252"),
        lambda text: text.replace("thé", "th?"),
        lambda text: text.replace("ł", "l").replace("é", "e"),
        lambda text: text.encode("ascii", "ignore").decode(),
    ],
)
def test_a_word_list_in_a_wrong_encoding_is_refused(accented, tmp_path, garble):
    accented.save(tmp_path)
    file = tmp_path / "words.tsv"
    file.write_text(garble(file.read_text(encoding="utf-8-sig")), encoding="utf-8")
    with pytest.raises(InputError, match="wrong encoding"):
        Normaliser.load(tmp_path)


def test_a_correction_may_have_accents_or_a_question_mark(accented, tmp_path):
    accented.save(tmp_path)
    assert corrected(tmp_path, "hä\tpardon?", "naiv\tnaïve")("hä naiv") == "pardon? naïve"


def test_a_corrected_list_is_never_replaced(normaliser, accented, folder):
    loaded = corrected(folder, "table\tdesk")
    for place in folder, folder / "copy":
        loaded.save(place)
        for other in normaliser, accented:
            with pytest.raises(InputError, match=r"words\.tsv .* not replaced"):
                other.save(place)
        assert Normaliser.load(place).identity == loaded.identity


def test_an_unedited_fix_is_replaced(accented, folder):
    accented.save(folder)
    assert Normaliser.load(folder).identity == accented.identity


def test_a_corrected_fix_of_format_1_loads_and_is_saved_as_it_was(tmp_path):
    for name in "normaliser.json", "words.tsv":
        shutil.copy(FORMAT_1 / name, tmp_path)
    loaded = corrected(tmp_path, "wee-ish\tsmallish", without=["kirk>church"])
    said = loaded("We are nae at the wee-ish kirk, hoose.txt or the hoose")
    assert said == "We are not at the smallish kirk, hoose.txt or the house"
    loaded.save(tmp_path)
    assert (tmp_path / "normaliser.json").read_bytes() == (
        FORMAT_1 / "normaliser.json"
    ).read_bytes()
    assert Normaliser.load(tmp_path).identity == loaded.identity


def test_the_identity_changes_with_the_rules_of_rewriting(normaliser, folder, monkeypatch):
    before = normaliser.identity
    monkeypatch.setattr("dialectgap.rewriters.normaliser.normaliser._REWRITING", 0)
    assert Normaliser.load(folder).identity != before


def test_a_fix_of_format_1_still_reads_an_apostrophe_at_an_edge_as_punctuation(tmp_path):
    for name in "normaliser.json", "words.tsv":
        shutil.copy(FORMAT_1 / name, tmp_path)
    loaded = corrected(tmp_path, "'ere\there")
    assert loaded("We are nae at the hoose'") == "We are not at the house'"
    assert loaded("Come 'ere") == "Come here"
