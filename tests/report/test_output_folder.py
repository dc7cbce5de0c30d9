"""What a report and a leaderboard may replace, remove and set aside in their folder."""

import shutil
from pathlib import Path

import pytest

import dialectgap

pytestmark = pytest.mark.slow

COMMANDS = ["report", "leaderboard"]


@pytest.fixture(scope="module")
def two_runs(make_benchmark, tmp_path_factory):
    """Runs without variants, whose pages have few figures and so are quick."""
    rows = [(str(n), ("yes", "no")[n % 2]) for n in range(4)]
    folder = tmp_path_factory.mktemp("runs")
    return [
        dialectgap.evaluate(make_benchmark(name, rows, []), lambda _: "yes", out=folder / name)
        for name in ("first", "second")
    ]


@pytest.fixture
def write(cli, two_runs):
    return lambda command, n=0: cli(command, two_runs[n].folder, "--out", "out")


def contents(folder="out"):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name[0] != ".")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_new_report_removes_only_the_last_ones_unchanged_files(write):
    write("report")
    Path("out/tables/mine.csv").write_text("mine")
    Path("out/tables/first-by_label.tex").write_text("corrected")
    assert "50.0% accuracy" in write("report", 1).out
    others = {name: data for name, data in contents().items() if "second-" not in name}
    assert b"This benchmark has no variants" in others.pop("report.html")
    assert others == {"tables/mine.csv": b"mine", "tables/first-by_label.tex": b"corrected"}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("report", "report.html"),
        ("report", "tables/first-by_label.tex"),
        ("report", "figures/first-confusion_by_dialect.pdf"),
        ("leaderboard", "leaderboard.html"),
        ("leaderboard", "tables/leaderboard.md"),
    ],
)
@pytest.mark.parametrize("is_edited", [True, False])
def test_an_edited_or_foreign_file_stops_the_writing(write, command, name, is_edited):
    file = Path("out", name)
    if is_edited:
        write(command)
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("ab") as opened:
        opened.write(b"mine")
    before, outcome = contents(), write(command)
    assert (outcome.code, contents()) == (2, before)
    assert name in outcome.err


@pytest.mark.parametrize("commands", [COMMANDS, COMMANDS[::-1]])
def test_both_pages_can_share_a_folder(write, commands):
    write(commands[0])
    first = contents()
    assert [write(commands[1], n).code for n in (0, 1)] == [0, 0]
    assert first.items() <= contents().items()


def test_a_new_leaderboard_removes_the_figures_of_the_last(write, runs):
    dialectgap.leaderboard(runs, out="out")
    assert len(list(Path("out/figures").iterdir())) == 2
    write("leaderboard")
    assert list(Path("out/figures").iterdir()) == []


def test_pages_without_hashes_are_set_aside_whole(write):
    """They have a version in their generator tag, and link to their files in one of three ways."""
    head = '<meta name="generator" content="dialectgap 0.1.0">'
    earlier = {
        "report.html": f'{head}<a data-file="tables/first-by_label.csv" '
        'download="first-by_label.csv" href="data:,"><a href="figures/old-gap.pdf">',
        "leaderboard.html": f'{head}<a download="leaderboard.tex" href="data:,">',
        "tables/first-by_label.csv": "corrected",
        "tables/leaderboard.tex": "old",
        "figures/old-gap.pdf": "old",
    }
    for name, text in (earlier | {"tables/mine.csv": "mine"}).items():
        Path("out", name).parent.mkdir(parents=True, exist_ok=True)
        Path("out", name).write_text(text)
    assert [write(command).code for command in COMMANDS] == [0, 0]
    aside = {k: v.decode() for f in Path("out/set-aside").iterdir() for k, v in contents(f).items()}
    assert aside == earlier
    assert Path("out/tables/mine.csv").read_text() == "mine"
    assert not Path("out/figures/old-gap.pdf").exists()


def test_the_report_of_a_released_study_is_set_aside_whole(write):
    released = Path(__file__).parents[1] / "released/stored/runs/study-finished/report"
    before = contents(shutil.copytree(released, "out"))
    assert write("report").code == 0
    [aside] = Path("out/set-aside").iterdir()
    assert contents(aside) == before


@pytest.mark.parametrize("command", COMMANDS)
def test_tables_without_their_page_or_hashes_are_set_aside(write, command):
    write(command)
    for name in (f"{command}.html", ".dialectgap-files"):
        Path("out", name).unlink()
    next(Path("out/tables").glob("*.tex")).write_text("corrected")
    before = contents()
    assert write(command).code == 0
    [aside] = Path("out/set-aside").iterdir()
    assert contents(aside) == before


def test_a_report_keeps_the_figures_of_benchmarks_with_like_names(write, make_benchmark):
    for name in ("a b", "a-b"):
        data = make_benchmark(name, [(f"{name} {n}", "yes", f"{name} {n}h") for n in range(4)])
        dialectgap.evaluate(data, lambda _: "yes", out=Path("runs", name))
    dialectgap.leaderboard("runs", out="out")
    assert write("report").code == 0
    assert len(list(Path("out/figures").glob("leaderboard-*"))) == 4
