from pathlib import Path

import pytest

from dialectgap.data.catalogue import load_benchmark

BUILT = "set/benchmark/benchmark.toml"


def text_under(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file() and file.suffix != ".xlsx")
    return "".join(file.read_text() for file in files)


def test_a_rewrite_gets_every_second_text_and_label_of_its_sentence(
    assign, write_table, workbook, built
):
    write_table(
        "standard.csv",
        ("id", "text_a", "text_b", "label", "Genre", "sentence1"),
        ("q1", "I do not  know", "No idea", "1", "chat", "x"),
        ("q1", "I do not  know", "I am sure", "-1", "chat", "x"),
        ("q2", "It is small", "It is little", "1", "mail", "x"),
    )
    assign("--every-dialect", "--rewrite-only", "text1", "--publish-column", "genre")
    with workbook("a1") as book:
        [row] = [cell.row for cell in book.sheet["B"] if cell.value == "I do not  know"]
        book.type(row, 3, 'Ah  "dinnae"\nken')
    built()
    benchmark = load_benchmark(BUILT)
    assert [(v.texts, v.label, v.columns["genre"]) for v in benchmark.variants] == [
        (('Ah  "dinnae"\nken', "No idea"), "1", "chat"),
        (('Ah  "dinnae"\nken', "I am sure"), "-1", "chat"),
    ]
    assert [e.columns["original_id"] for e in benchmark.standard] == ["q1", "q1", "q2"]


def test_the_set_holds_ids_and_totals_but_nothing_personal(
    assign, write_table, workbook, rewrites, built
):
    write_table(
        "people.csv",
        ("ID", "Dialect", "Full name", "Age", "Gender", "Village"),
        ("a1", "North | <b>", "Xanthe", "23", "F", "Quorn"),
        ("a2", "north | <b>", "Xanthe", "27", "f", "Zeal"),
        ("b1", "South", "Yorick", "41", "M", "Zennor"),
        ("b2", "South", "Yorick", "45.0", "F", "Quoyloo"),
        ("b3", "South", "Yorick", "88", "M", "Zelah"),
    )
    assign("--shared", 4, "--publish-column", "village")
    for informant in ("a1", "a2", "b1", "b2"):
        with workbook(informant) as book:
            book.fill("s1", rewrites["s1"], "dialectal" if informant == "a1" else "rewrite")
            book.sheet["I2"] = "Ring Xanthe"
    built()
    published = "".join(path.read_text() for path in Path("set/benchmark").glob("[!.]*"))
    for private in ("Xanthe", "Yorick", "Quorn", "Zeal", "23", "80-89", "b3"):
        assert private not in published
    assert "Xanthe" not in Path("set/collection.json").read_text()
    for line in (
        r"| dialect | North \| \<b\> | 2 | 50.00 |",
        "| age | 20-29 | 2 | 50.00 |",
        "| age | 40-49 | 2 | 50.00 |",
        "| gender | F | 3 | 75.00 |",
        "| rewrite | 3 | 75.00 |",
        "4 informants wrote 4 rewrites of 1 of the 4 source sentences",
    ):
        assert line in published


def test_a_build_replaces_files_only_when_asked(filled, cli):
    assert cli("collect", "build", "set").code == 0
    card = Path("set/benchmark/README.md")
    card.write_text("My own card")
    outcome = cli("collect", "build", "set")
    assert (outcome.code, "--overwrite" in outcome.err) == (2, True)
    assert card.read_text() == "My own card"
    assert cli("collect", "build", "set", "--overwrite").code == 0
    assert "One informant stands for a whole dialect (Glasgow)" in card.read_text()
    assert [f.read_text() for f in Path("set/set-aside").rglob("*.*") if f.is_file()] == [
        "My own card"
    ]


def test_a_withdrawn_rewrite_leaves_a_published_folder_that_has_no_hashes(filled, workbook, cli):
    assert cli("collect", "build", "set", "--out", "public").code == 0
    Path("public/.dialectgap-files").unlink()
    with workbook("a1") as book:
        book.fill("s1", None, None)
    assert cli("collect", "build", "set", "--out", "public", "--overwrite").code == 0
    assert "whaur" not in text_under("public")
    assert "whaur" in text_under("set/set-aside")


def test_only_the_columns_that_are_asked_for_are_stored_and_published(
    assign, write_table, workbook, built
):
    header = "source_id", "text", "label", "Topic", "account", "ward"
    rows = [(f"s{n}", f"Where is parcel {n}", "ab"[n % 2], "post", "Q-77", "W9") for n in range(4)]
    write_table("standard.csv", header, *rows)
    people = [(name, "North", "Quaker", "farmer") for name in ("a1", "a2")]
    write_table("people.csv", ("id", "dialect", "faith", "Job"), *people)
    outcome = assign("--shared", 4, "--publish-column", "TOPIC", "--publish-column", "job")
    assert "account, faith, ward" in outcome.err
    for informant, *_ in people:
        with workbook(informant) as book:
            book.fill("s1", "Whaur is parcel 1")
    assert {row["topic"] for row in built()} == {"post"}
    assert "| job | farmer | 2 |" in text_under("set/benchmark")
    assert not [private for private in ("Q-77", "W9", "Quaker") if private in text_under("set")]


@pytest.mark.parametrize("age", ["Age", "Edad", "Adina"])
def test_ages_are_grouped_in_each_language(assign, write_table, workbook, rewrites, built, age):
    write_table(
        "people.csv", ("ann_id", "herrialdea", age), ("a1", "N", 31), ("a2", "N", "3.8E+01")
    )
    assign("--shared", 4)
    for informant in ("a1", "a2"):
        with workbook(informant) as book:
            book.fill("s1", rewrites["s1"])
    built()
    assert f"| {age.casefold()} | 30-39 | 2 |" in text_under("set/benchmark")


def test_blank_workbooks_build_nothing(assign, cli):
    assign()
    outcome = cli("collect", "build", "set")
    assert (outcome.code, "No workbook has a rewrite yet" in outcome.err) == (2, True)
