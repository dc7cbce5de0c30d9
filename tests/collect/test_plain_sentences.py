from pathlib import Path

import openpyxl
import pytest

from dialectgap import Normaliser

THINGS = "dog", "bus", "shop", "bairn", "kettle", "letter"
PLACES = "ready, I think", "here yet", 'what they call "new"', "in the garden"
SENTENCES = [f"The {thing} is not {place}" for thing in THINGS for place in PLACES]


@pytest.mark.slow
@pytest.mark.parametrize("heading", ["", "Text\n"])
def test_a_file_of_sentences_becomes_pairs_that_adapt_learns_from(cli, write_table, heading):
    Path("sentences.txt").write_text(heading + "\n".join(SENTENCES) + "\n\n")
    people = write_table("people.csv", ["id", "dialect"], ["p1", "Scots"])
    flags = "--standard", "sentences.txt", "--informants", people, "--out", "scots"
    assert "no labels" in cli("collect", "assign", *flags).err
    book = openpyxl.load_workbook("scots/workbooks/p1.xlsx")
    rows = list(book["Sentences"].iter_rows(min_row=2))
    assert sorted(row[1].value for row in rows) == sorted(SENTENCES)
    for row in rows:
        row[2].value, row[3].value = row[1].value.replace(" not ", " nae "), "dialectal"
    book.save("scots/workbooks/p1.xlsx")

    assert cli("collect", "build", "scots").code == 0
    assert "dialectgap adapt" in Path("scots/benchmark/README.md").read_text()
    built = "scots/benchmark/benchmark.toml"
    assert cli("data", "check", built, "--json").json["benchmarks"][0]["variants"]["pairs"] == 24
    assert cli("adapt", built, "--out", "fix").code == 0
    assert Normaliser.load("fix")("The bus is nae in the shop") == "The bus is not in the shop"
