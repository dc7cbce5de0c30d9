"""Run the tutorials as they stand: each `sh` block in bash, each `text` block as its output."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dialectgap

pytestmark = pytest.mark.slow
DOCS = Path(__file__).parents[1] / "docs"


def spaced(text):
    return " ".join(text.split())


def follow(page, offline=True, outputs=None):
    """Return the output of the page's last command, and keep each block's in `outputs`."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "COLUMNS": "80", "HF_HUB_OFFLINE": f"{offline:d}"}
    markdown = (DOCS / page).read_text(encoding="utf-8")
    output = ""
    for kind, block in re.findall(r"^```(\w*)\n(.*?)^```$", markdown, re.DOTALL | re.MULTILINE):
        if kind == "sh":
            done = subprocess.run(
                ["bash", "-ec", block], env=environment, capture_output=True, encoding="utf-8"
            )
            assert done.returncode == 0, f"{block}\n{done.stderr}"
            output = done.stdout
            if outputs is not None:
                outputs[block.strip()] = output
        elif kind == "text":
            assert spaced(block) in spaced(output), output
    return output


def test_the_tutorial_on_own_data_runs(make_encoder):
    make_encoder("my-classifier", labels=("refund", "track"))
    assert "33.3 points lower in dialect" in follow("tutorial-own-data.md")


def test_the_tutorial_on_a_new_set_runs(need, tiny_encoder):
    need(shutil.which("apertium"), "apertium and apertium-eng-spa")
    shutil.copytree(tiny_encoder, "my-nli-model")
    rows = [line.split()[:2] for line in follow("tutorial-new-set.md").splitlines()]
    assert ["All", "8"] in rows
    assert ["Cuba", "4"] in rows
    assert "El autobús llega en seis" in Path("machine.csv").read_text(encoding="utf-8")
    assert "| age | 20-29 | 2 | 50.00 |" in Path("hablas/benchmark/README.md").read_text()


def test_a_choice_set_goes_from_a_spreadsheet_to_a_report():
    follow("data.md", offline=False)
    assert dialectgap.load("runs/quiz")[0].gap.pairs == 4


def test_the_tutorial_on_starting_with_less_runs(catalogue):
    follow("less-data.md", offline=False)
    assert dialectgap.Normaliser.load("fix")("Weck mi moang") != "Weck mi moang"


def test_the_tutorial_on_a_fix_ends_in_a_passing_gate_and_the_readme_shows_its_output(
    catalogue, cli
):
    outputs = {}
    follow("tutorial-adapt.md", outputs=outputs)
    assert cli("gate", "runs/intents", "--max-gap", 15).code == 3
    readme = (DOCS.parent / "README.md").read_text(encoding="utf-8")
    shown = re.findall(r"^```console\n\$ (.*?)\n(.*?)^```$", readme, re.DOTALL | re.MULTILINE)
    assert len(shown) == 3
    for command, text in shown:
        assert spaced(text) in spaced(outputs[command])
