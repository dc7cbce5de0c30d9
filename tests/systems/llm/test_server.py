import importlib.util
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from dialectgap.errors import InputError
from dialectgap.systems.llm.server import ServerLLM
from dialectgap.systems.model import Model
from dialectgap.tasks.example import Item
from dialectgap.tasks.label import NLI

ITEMS = [Item(("Euria ari du.", "Bustita dago.")), Item(("Llegó tarde.", "Llegó."))]


@pytest.fixture
def evaluate(cli, server, write_table):
    """Evaluate four pairs through the server. Every gold label is neutral."""
    header = ("premise", "hypothesis", "label")
    files = [
        write_table(f"{side}.tsv", header, *[(f"{side} {n}", f"h{n}", "neutral") for n in range(4)])
        for side in ("standard", "dialect")
    ]
    data = ("--standard", files[0], "--variant", files[1], "--out", "run", "--json")
    return lambda *more, url=server.url: cli(
        "evaluate", *data, "--model", "m", "--base-url", url, *more
    )


def test_rate_limits_on_one_side_give_no_gap_and_no_answer_is_bought_twice(evaluate, server):
    server.respond = lambda prompt, body: (429, {}) if "dialect" in prompt else "Neutral."
    stopped = evaluate("--retries", 1)
    assert (stopped.code, stopped.out) == (1, "")

    server.requests.clear()
    server.respond = lambda prompt, body: "Neutral."
    [result] = evaluate().json["results"]
    assert ["dialect" in prompt for prompt in server.prompts] == [True] * 4
    assert (result["gap"]["pairs"], result["gap"]["points"]) == (4, 0)


def test_empty_replies_are_unanswered_on_their_side_with_a_hint(evaluate, server):
    spent = 200, {"choices": [{"message": {"content": None}, "finish_reason": "length"}]}
    server.respond = lambda prompt, body: spent if "dialect" in prompt else "neutral"
    outcome = evaluate()
    [result] = outcome.json["results"]
    assert (result["standard"]["unanswered"], result["variant"]["unanswered"]) == (0, 4)
    assert "--max-new-tokens" in outcome.out + outcome.err


@pytest.mark.parametrize("in_the_url", [False, True])
def test_no_secret_is_stored_or_printed(evaluate, server, monkeypatch, in_the_url):
    monkeypatch.setenv("MY_KEY", "secret")
    url = server.url.replace("//", "//me:secret@") + "?key=secret"
    outcome = evaluate(url=url) if in_the_url else evaluate("--api-key-env", "MY_KEY")
    assert outcome.code == 0
    stored = [file.read_text() for file in Path("run").rglob("*") if file.is_file()]
    assert server.url in "".join(stored)
    assert "secret" not in "".join([*stored, outcome.out, outcome.err])


def test_the_papers_prompt_goes_to_plain_completions_with_its_settings(server, release):
    system = ServerLLM(Model("m", base_url=server.url, prompt="paper:chain"), NLI)
    [prediction] = system.predict(ITEMS[:1])
    assert (prediction.label, prediction.reply, prediction.tokens) == (
        "neutral",
        "neutral",
        (11, 2),
    )
    [request] = server.requests
    assert (request["path"], request["prompt"]) == ("/v1/completions", system.render(ITEMS[0]))
    assert (request["body"]["max_tokens"], request["body"]["temperature"]) == (5, 0.3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "m", "answer": "score"}, "can only generate"),
        ({"name": "m", "dtype": "float16"}, "--dtype does not apply"),
        ({}, "needs --model"),
    ],
)
def test_an_option_that_a_server_cannot_obey_is_refused(server, options, message):
    with pytest.raises(InputError, match=message):
        ServerLLM(Model(base_url=server.url, **options), NLI)


@pytest.fixture(scope="module")
def transformers_serve(need, llama):
    """The URL of a real `transformers serve` with the tiny Llama."""
    need(importlib.util.find_spec("uvicorn"), "transformers[serving]")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", llama, "--device", "cpu"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}) as process:
        try:
            while not is_listening(port):
                assert process.poll() is None, "transformers serve stopped"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.slow
@pytest.mark.parametrize("chat", [True, False])
def test_a_real_server_replies_as_the_local_model_does(transformers_serve, llama, local, chat):
    options = {"answer": "generate", "max_new_tokens": 4, "chat_template": chat}
    served = ServerLLM(Model(str(llama), base_url=transformers_serve, **options), NLI)
    predictions = list(served.predict(ITEMS))
    # The server leaves control tokens out of a reply.
    expected = {p.texts: p.reply.replace("<s>", "") for p in local(llama, **options).predict(ITEMS)}
    assert {p.texts: p.reply for p in predictions} == expected
    # Both replies are unclear, so each item is asked twice.
    assert all(p.second_reply for p in predictions)
    assert [(p.tokens[1], p.out_of_tokens) for p in predictions] == [(4 + 4, True)] * 2


@pytest.mark.slow
def test_a_real_server_stops_a_wrong_model_name(transformers_serve, tmp_path):
    with pytest.raises(InputError, match="Check --model"):
        list(ServerLLM(Model(str(tmp_path), base_url=transformers_serve), NLI).predict(ITEMS))


def test_a_filtered_item_is_unanswered_and_a_failing_one_stops_no_other(evaluate, server):
    filtered = 400, {"error": {"code": "content_filter", "message": "No."}}
    server.respond = lambda prompt, body: (503, {}) if len(server.requests) == 2 else "neutral"
    assert evaluate("--concurrency", "1", "--retries", "0").code == 1
    assert len(server.requests) == 8
    failed = server.prompts[1]
    server.respond = lambda prompt, body: filtered if prompt == failed else "neutral"
    [result] = evaluate().json["results"]
    assert result["standard"]["unanswered"] + result["variant"]["unanswered"] == 1
