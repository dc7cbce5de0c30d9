import subprocess
import sys

import pytest

IMPORTS = """
import sys
from dialectgap.cli.app import main
try:
    main(sys.argv[1:])
finally:
    print(*sorted({"torch", "transformers", "pandas"} & set(sys.modules)), file=sys.stderr)
"""


def heavy_imports(*arguments):
    command = [sys.executable, "-c", IMPORTS, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stderr.splitlines()[-1].split()


@pytest.mark.slow
def test_help_imports_nothing_heavy():
    assert heavy_imports("evaluate", "--help") == []


@pytest.mark.slow
def test_a_finished_run_is_shown_without_torch_or_pandas(cli, tiny_encoder):
    first = cli("evaluate", "--model", tiny_encoder)
    assert first.code == 0
    assert "model-written" in first.out
    assert heavy_imports("evaluate", "--model", tiny_encoder) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["xnlivar_eu"], 'Did you mean "xnlivar-eu"?'),
        (["--standard", "absent.tsv"], "absent.tsv: no such file"),
        (["--model", "./absent/model/folder"], "is not a folder"),
        (["--model", "."], "config.json is missing"),
        (["--model", "m", "--predictions", "p.tsv"], "Leave out --model."),
        (["--function", "json:loads", "--predictions", "p.tsv"], "each name the system"),
        (["--function", "json:loads", "--seed", "1"], "Leave out --seed."),
        (["--batch-size", "0"], "--batch-size must be at least 1"),
        (["--base-url", "http://127.0.0.1"], "--base-url needs --model"),
    ],
)
def test_bad_input_gets_one_message_and_exit_2(cli, arguments, message):
    outcome = cli("evaluate", *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
    assert len(outcome.err.splitlines()) == 1


def test_ctrl_c_exits_1(cli, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("dialectgap.evaluation.prepare.open_systems", interrupted)
    outcome = cli("evaluate")
    assert outcome.code == 1
    assert "repeat the command" in outcome.err


def test_a_dialects_name_is_printed_as_it_is(cli, write_table):
    standard = write_table("s.csv", ("id", "text", "label"), ("1", "a", "x"))
    variant = write_table(
        "v.csv", ("id", "text", "label", "dialect"), ("1", "b", "x", "[b]:cat:\x1b[2J")
    )
    answers = write_table("p.csv", ("text", "prediction"), ("a", "x"), ("b", "x"))
    printed = cli(
        "evaluate", "--standard", standard, "--variant", variant, "--predictions", answers
    )
    assert "[b]:cat: [2J" in printed.out
