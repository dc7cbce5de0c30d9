"""A small collection, and ways to treat its workbooks as informants do."""

import csv
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from openpyxl import load_workbook

# Model-written: each standard sentence, its label and a rewrite.
SENTENCES = {
    "s1": ("I do not know where my parcel is", "track", "Ah dinnae ken whaur ma parcel is"),
    "s2": ("Please give me my money back", "refund", "Please gie me ma money back"),
    "s3": ("=1+1 was printed on the small box", "track", "=1+1 wis printit oan the wee box"),
    "007": ('The "new" kettle does not work', "refund", 'The "new" kettle disnae work'),
}


@pytest.fixture
def rewrites():
    return {name: rewrite for name, (_, _, rewrite) in SENTENCES.items()}


@pytest.fixture
def assign(cli, write_table):
    """Run `collect assign` into the folder `set`, by default with two informants."""
    rows = [(name, text, label) for name, (text, label, _) in SENTENCES.items()]
    write_table("standard.csv", ("source_id", "text", "label"), *rows)
    write_table("people.csv", ("id", "dialect"), ("a1", "Glasgow"), ("b1", "Doric"))

    def run(*options, out="set"):
        inputs = "--standard", "standard.csv", "--informants", "people.csv"
        return cli("collect", "assign", *inputs, "--out", out, *options)

    return run


class Workbook:
    """An informant's file, opened at its sheet of sentences, and saved on leaving `with`."""

    def __init__(self, path):
        self.path = Path(path)
        self.book = load_workbook(self.path)
        self.sheet = self.book.worksheets[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.book.save(self.path)

    @property
    def ids(self):
        return [cell.value for cell in self.sheet["A"][1:]]

    def row(self, name):
        return self.ids.index(name) + 2

    def type(self, row, column, text):
        """Enter text as in a cell that is formatted as text."""
        cell = self.sheet.cell(row, column)
        cell.value = text
        if isinstance(text, str):
            cell.data_type = "s"

    def fill(self, name, text, kind="dialectal", slot=1):
        self.type(self.row(name), 2 * slot + 1, text)
        self.type(self.row(name), 2 * slot + 2, kind)

    def sort(self, key, columns=None, first=2):
        columns = columns or range(1, self.sheet.max_column + 1)
        numbers = range(first, self.sheet.max_row + 1)
        rows = [[self.sheet.cell(n, c).value for c in columns] for n in numbers]
        for number, row in zip(numbers, sorted(rows, key=key), strict=True):
            for column, value in zip(columns, row, strict=True):
                self.type(number, column, value)


@pytest.fixture
def workbook():
    return lambda informant, folder="set": Workbook(f"{folder}/workbooks/{informant}.xlsx")


@pytest.fixture
def filled(assign, workbook, rewrites):
    """A collection in which a1 has rewritten all four sentences, and b1 none."""
    assert assign("--every-dialect").code == 0
    with workbook("a1") as book:
        for name, text in rewrites.items():
            book.fill(name, text)


@pytest.fixture
def built(cli):
    """Build `set`, and return the rows of its variants."""

    def run():
        outcome = cli("collect", "build", "set", "--overwrite")
        assert outcome.code == 0, outcome.err
        with Path("set/benchmark/variants.tsv").open(encoding="utf-8", newline="") as file:
            rows = csv.DictReader(file, delimiter="\t")
            return [{name: cell.strip() for name, cell in row.items()} for row in rows]

    return run


@pytest.fixture(scope="session")
def libreoffice(need, tmp_path_factory):
    """Open a file in real LibreOffice, and save it as xlsx."""
    need(shutil.which("soffice"), "LibreOffice")
    home = tmp_path_factory.mktemp("libreoffice")

    def save(path):
        profile = f"-env:UserInstallation={(home / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", home, path]
        subprocess.run(command, check=True, capture_output=True, timeout=300)
        saved = Path(path).with_suffix(".xlsx")
        shutil.move(home / saved.name, saved)
        assert "LibreOffice" in _application(saved)
        return saved

    return save


def _application(path):
    return zipfile.ZipFile(path).read("docProps/app.xml").decode()
