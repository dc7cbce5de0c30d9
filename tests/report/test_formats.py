import csv
import io
import shutil
import subprocess
from itertools import pairwise

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from dialectgap.report.render.formats import as_csv, as_latex, as_markdown
from dialectgap.report.table import Column, Table

TEXTS = ["</script>", "=1+1", "50% & $x_1$", "[a] *b* a|b", r"\input{x} #1 ~^", '"ñ" -- `x`', "@A1"]


def table_of(texts):
    rows = [{"name": text, "points": -1.2345, "low": -3.0, "high": 0.5} for text in texts]
    columns = Column("name", "50%", "text"), Column("points", "Gap"), Column("", "CI", "interval")
    return Table(name="t", title="A & B", note="100%", records=rows, columns=columns)


def typeset(folder, sources, need):
    """Return the text of what pdflatex makes of some tables."""
    need(shutil.which("pdflatex") and shutil.which("pdftotext"), "pdflatex and pdftotext")
    preamble = r"\usepackage[T1]{fontenc}\usepackage{booktabs,longtable}"
    body = "\\clearpage\n".join(sources)
    document = rf"\documentclass{{article}}{preamble}\begin{{document}}{body}\end{{document}}"
    (folder / "paper.tex").write_text(document, encoding="utf-8")
    made = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"],
        cwd=folder,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert made.returncode == 0, made.stdout.decode(errors="replace")[-1500:]
    return subprocess.check_output(
        ["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder, text=True
    )


@pytest.mark.slow
def test_latex_prints_each_text_as_it_is(tmp_path, need):
    long = table_of([f"row {n}" for n in range(120)])
    printed = typeset(tmp_path, [as_latex(table_of(TEXTS)), as_latex(long)], need)
    for text in [*TEXTS, "A & B. 100%", "[−3.0, 0.5]", "row 119"]:
        assert text in printed


@pytest.mark.slow
def test_every_table_of_a_report_compiles(report, awkward, tmp_path, need):
    files = sorted(report.parent.glob("tables/*.tex"))
    printed = typeset(tmp_path, [file.read_text(encoding="utf-8") for file in files], need)
    assert printed.count("(a&b,") == len(files) > 30
    assert all(dialect in printed for dialect in awkward[0])


@pytest.mark.slow
def test_a_spreadsheet_computes_nothing_and_keeps_numbers(tmp_path, need):
    need(shutil.which("soffice"), "LibreOffice")
    (tmp_path / "t.csv").write_bytes(as_csv(table_of(TEXTS)).encode())
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--infilter=CSV:44,34,76", "--convert-to", "xlsx", "t.csv"],
        check=True,
        capture_output=True,
    )
    _, *rows = openpyxl.load_workbook(tmp_path / "t.xlsx").active.iter_rows()
    assert [row[0].value.removeprefix("'") for row in rows] == TEXTS
    assert {(row[0].data_type, row[1].value) for row in rows} == {("s", -1.2345)}


@given(st.lists(st.text("=+-@ a,\"\n'", min_size=1), min_size=1, max_size=4))
def test_csv_keeps_every_text_and_starts_no_formula(texts):
    _, *rows = csv.reader(io.StringIO(as_csv(table_of(texts))))
    for text, (cell, *_) in zip(texts, rows, strict=True):
        assert cell in (text, f"'{text}")
        assert cell[0] not in "=+-@"


@pytest.mark.parametrize("text", TEXTS)
def test_markdown_renders_a_text_as_text(text):
    tokens = MarkdownIt().enable("table").parse(as_markdown(table_of([text])))
    cells = [after.children for token, after in pairwise(tokens) if token.type == "td_open"]
    assert [[(part.type, part.content) for part in cell] for cell in cells] == [
        [("text", content)] for content in (text, "-1.2", "[-3.0, 0.5]")
    ]
