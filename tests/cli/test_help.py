import os
import re
import subprocess
import sys

import pytest


def panels(text):
    parts = re.split(r"^(\w+):\n", text, flags=re.MULTILINE)[1:]
    flags = (re.findall(r"^  (--[\w-]+)", part, re.MULTILINE) for part in parts[1::2])
    return dict(zip(parts[::2], flags, strict=True))


def test_every_flag_of_evaluate_is_in_a_panel_with_the_usual_one_first(cli):
    found = panels(cli("evaluate", "--help").out)
    assert {title: flags[0] for title, flags in found.items() if flags} == {
        "Data": "--standard",
        "Scores": "--metric",
        "System": "--model",
        "Prompt": "--prompt",
        "Server": "--base-url",
        "Translation": "--translate",
        "Gate": "--max-gap",
        "Output": "--out",
    }


def test_a_commands_own_flags_come_before_the_shared_ones(cli):
    found = panels(cli("adapt", "--help").out)
    assert list(found)[:3] == ["Arguments", "Options", "Data"]
    assert "--test" in found["Options"]


@pytest.mark.parametrize("group", [(), ("data",), ("collect",)])
def test_no_summary_of_a_command_is_cut_short(cli, group):
    commands = cli(*group, "--help").out.partition("Commands:")[2]
    assert commands.count("\n") > 2
    assert "..." not in commands


@pytest.mark.slow
@pytest.mark.parametrize("command", ["data list", "data check --standard s.csv --variant مصري.csv"])
def test_output_that_is_not_utf8_gets_escapes_and_no_traceback(write_table, command):
    for name, word in (("s.csv", "ماذا"), ("مصري.csv", "إيه")):
        rows = ((n, f"{word} {n * 7919}", "ab"[n % 2]) for n in range(9))
        write_table(name, ("id", "text", "label"), *rows)
    done = subprocess.run(
        [sys.executable, "-m", "dialectgap", *command.split()],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert done.returncode == 0, done.stderr
    assert "\\u0" in done.stdout.decode("cp1252")
