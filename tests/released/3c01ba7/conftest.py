"""What commit 3c01ba7 stored and documented, which every later release must keep.

`stored/` and `stored.tar.xz` hold the files that it wrote, and `expected/` what it answered.
make_fixtures.py says how they were made. These tests use only `import dialectgap` and the command
line. They leave out what a later release changes on purpose: when answers are reused, the gate's
verdicts, how a new reply is read, and the list of built-in sets.
"""

import base64
import hashlib
import json
import os
import re
import shutil
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

import pytest

import dialectgap

from ..conftest import ROOT, comparable, compared, layout

HERE = Path(__file__).parent
RELEASED_SOURCE = "83766be0cea9189f"
ARCHIVE = HERE / "stored.tar.xz"  # A study and a report, which have many files.


def require_released_source():
    files = sorted(Path(dialectgap.__file__).parent.rglob("*.py"))
    found = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
    assert found == RELEASED_SOURCE, "Only commit 3c01ba7 may write these fixtures."
    assert version("dialectgap") == "0.1.0", "The fixtures must record that commit's version."


def replace_path(folder, old, new):
    """Replace a path in a folder's files, and in the copies of them that its pages embed."""
    old, new = old.encode(), new.encode()

    def in_embedded_file(match):
        return base64.b64encode(base64.b64decode(match[0]).replace(old, new))

    for file in filter(Path.is_file, folder.rglob("*")):
        if old in (content := file.read_bytes()):
            content = re.sub(rb"(?<=;base64,)[\w+/=]+", in_embedded_file, content)
            file.write_bytes(content.replace(old, new))


@pytest.fixture
def stored(tmp_path):
    """Put the released files in the working folder, and return the command that made each."""
    shutil.copytree(HERE / "stored", tmp_path, dirs_exist_ok=True)
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    replace_path(tmp_path, ROOT, tmp_path.as_posix())
    commands = json.loads((tmp_path / "commands.json").read_bytes())
    yield {name: command.split() for name, command in commands.items()}
    sys.modules.pop("errand_rules", None)


@pytest.fixture
def as_released(tmp_path):
    """Assert that a value has all that `expected/NAME.json` holds, and return what that holds.

    The places that match `unchecked` may differ.
    """

    def check(name, value, unchecked=None):
        file = HERE / "expected" / f"{name}.json"
        new = comparable(json.loads(json.dumps(value).replace(tmp_path.as_posix(), ROOT)))
        if os.environ.get("DIALECTGAP_RECORD") and not file.exists():
            require_released_source()
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(layout(new) + "\n", "utf-8")
        old = json.loads(file.read_bytes())
        checked = [
            (place, fault)
            for place, fault in compared(without_reader(old), new)
            if not (unchecked and re.search(unchecked, place))
        ]
        faults = [f"{place}: {fault}" for place, fault in checked if fault]
        assert checked, f"Nothing in {file.name} was checked."
        assert not faults, "\n".join([f"{len(faults)} differences from {file.name}", *faults[:20]])
        return old

    return check


def without_reader(value, key=None):
    """Return JSON values whose signatures lack the reply reader's version and the fields' order."""
    if isinstance(value, list):
        return [without_reader(each) for each in value]
    if not isinstance(value, dict):
        return value
    dropped = {"parser", "fields"} if key == "signature" else set()
    return {name: without_reader(each, name) for name, each in value.items() if name not in dropped}
