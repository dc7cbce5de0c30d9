"""A repeated study asks its servers again, and an unfinished one resumes."""

import json
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

from dialectgap.errors import DialectgapError
from dialectgap.study.worker import do_job

pytestmark = pytest.mark.slow

STUDY = """
benchmarks = ["sample"]
limit = 2
llms.steady = { model = "steady", options = { base_url = "URL", retries = 0 } }
llms.shaky = { model = "shaky", options = { base_url = "URL", retries = 0 } }
"""


@pytest.fixture
def run(cli, server, monkeypatch):
    """Run the study in this process, and return its exit code and each model's requests."""
    Path("study.toml").write_text(STUDY.replace("URL", server.url))

    def in_process(job):
        with suppress(DialectgapError):
            do_job(job.save())

    def run(*flags, answer="neutral", fails_after=99):
        def respond(prompt, body):
            (prompts := asked[body["model"]]).append(prompt)
            down = body["model"] == "shaky" and prompts.index(prompt) >= fails_after
            return (503, {}) if down else answer

        server.respond, asked = respond, {"steady": [], "shaky": []}
        code = cli("study", "study.toml", "--out", "out", *flags).code
        return code, len(asked["steady"]), len(asked["shaky"])

    monkeypatch.setattr("dialectgap.study.running._run", in_process)
    return run


def test_a_finished_study_asks_again_unless_it_is_told_to_reuse(run, cli):
    def unanswered():
        return set(pd.read_csv("out/report/tables/llms-sample.csv").sample_variant_unanswered)

    assert run() == (0, 12, 12)
    dry = cli("study", "study.toml", "--out", "out", "--dry-run", "--json").json
    assert {job["state"] for job in dry["jobs"]} == {"to do"}
    assert run("--reuse", answer="") == (0, 0, 0)
    assert run("--reuse", "--set", "limit=3") == (0, 6, 6)
    assert unanswered() == {0}
    assert run(answer="")[0] == 0
    assert unanswered() == {100}
    assert len(list(Path("out/runs").glob("*/set-aside/*/predictions.jsonl"))) == 2


@pytest.mark.parametrize(
    ("flags", "requests"),
    [((), (0, 3)), (("--fresh",), (12, 12)), (("--set", "limit=3"), (18, 18))],
)
def test_only_the_same_unfinished_study_resumes(run, flags, requests):
    assert run(fails_after=9)[0] == 1
    assert run(*flags) == (0, *requests)
    assert json.loads(Path("out/jobs/report/state.json").read_bytes())["state"] == "done"


def test_a_job_that_keeps_failing_does_not_keep_the_servers_answers(run):
    Path("p.csv").write_text("premise,hypothesis,prediction\na,b,neutral\n")
    with Path("study.toml").open("a") as study:
        study.write('predictions.file.files = ["p.csv"]\n')
    assert run()[1:] == (12, 12)
    assert run()[1:] == (12, 12)


def test_a_token_in_an_address_reaches_the_server_and_no_file(run, server):
    url = server.url.replace("/v1", "/made-up-token-4711/v1")
    assert run("--set", f"llms.steady.options.base_url={url}") == (0, 12, 12)
    assert sum("made-up-token-4711" in request["path"] for request in server.requests) == 12
    files = filter(Path.is_file, Path("out").rglob("*"))
    assert not [file for file in files if b"made-up-token" in file.read_bytes()]
