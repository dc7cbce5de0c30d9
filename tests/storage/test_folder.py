"""The rule for output: a file that we did not write, or that has changed, is never replaced."""

import hashlib
import json
from pathlib import Path

import pytest

from dialectgap import InputError
from dialectgap.storage.folder import WRITTEN, OutputFolder


@pytest.fixture
def folder():
    made = OutputFolder(Path("out"))
    made.write({"page.html": b"first", "tables/a.csv": b"1"})
    return made


def test_our_own_files_are_replaced(folder):
    folder.write({"page.html": b"second"})
    folder.write({"page.html": b"third"})
    assert Path("out/page.html").read_bytes() == b"third"
    assert sorted(folder.written()) == ["page.html", "tables/a.csv"]


@pytest.mark.parametrize(("name", "cause"), [("page.html", "has changed"), ("mine", "is not")])
def test_nothing_is_written_if_a_file_is_edited_or_foreign(folder, name, cause):
    Path("out", name).write_bytes(b"my work")
    with pytest.raises(InputError, match=f"{name} {cause}"):
        folder.write({"tables/a.csv": b"2", name: b"new"})
    assert Path("out", name).read_bytes() == b"my work"
    assert Path("out/tables/a.csv").read_bytes() == b"1"


def test_an_edited_file_is_not_removed(folder):
    Path("out/page.html").write_bytes(b"my work")
    folder.remove(["page.html", "tables/a.csv"])
    assert [file.name for file in Path("out").rglob("*.*") if file.name != WRITTEN] == ["page.html"]


def test_a_list_from_someone_else_reaches_no_file_outside(folder):
    Path("mine").write_bytes(b"x")
    files = {"../mine": [hashlib.sha256(b"x").hexdigest()]}
    Path("out", WRITTEN).write_text(json.dumps({"format": 1, "files": files}))
    folder.remove(["../mine", *folder.written()])
    assert Path("mine").exists()


def test_what_is_set_aside_is_kept(folder):
    folder.set_aside(["tables/a.csv", "absent"])
    assert [file.read_bytes() for file in Path("out").glob("set-aside/*/tables/a.csv")] == [b"1"]
    assert not Path("out/tables/a.csv").exists()


def test_a_second_writer_is_refused(folder):
    with folder.locked(), pytest.raises(InputError, match="Another process"), folder.locked():
        pass


def test_a_new_folder_that_stays_empty_is_removed():
    with OutputFolder(Path("a/b")).locked():
        assert Path("a/b").is_dir()
    assert not Path("a").exists()
