"""One item or one parameter is no dead end. The responses imitate those of real providers."""

import json
import time
from pathlib import Path

import pytest

import dialectgap
from dialectgap import InputError, Model, Translate

pytestmark = pytest.mark.slow


def error(status, message, **more):
    return status, {"error": {"message": message, **more}}


def choice(**keys):
    return 200, {"choices": [keys]}


TOO_FEW_TOKENS = error(400, "Could not finish the message because max_tokens was reached.")
FLAGGED = error(403, "Your input was flagged by moderation", code=403)
REFUSALS = {
    "gemini": choice(finish_reason="content_filter: PROHIBITED_CONTENT"),
    "unknown finish reason": choice(finish_reason="RECITATION", message={"content": None}),
    "filtered part-way": choice(finish_reason="content_filter", message={"content": "neutral"}),
    "openai refusal": choice(message={"content": None, "refusal": "I cannot help with that."}),
    "openrouter": FLAGGED,
    "openrouter, with status 200": (200, FLAGGED[1]),
    "azure": error(400, "The prompt was filtered.", code="content_filter"),
    "a code of its own": error(400, "输入内容可能包含不安全或敏感内容", code="1301"),
    "firewall": (403, b"<html>Request blocked</html>"),
    "vllm context": (400, {"object": "error", "message": "The maximum context length is 512."}),
    "tgi context": (422, {"error": "Input validation error: inputs must have under 512 tokens"}),
    "llama.cpp context": error(400, "request exceeds the available context size", code=400),
    "a filter with status 500": error(500, "input new_sensitive (1026)"),
    "a block with no choice": (200, {"choices": [], "feedback": {"reason": "PROHIBITED_CONTENT"}}),
    "context with status 200": error(200, "This model's maximum context length is 512 tokens."),
    "a crash on one text": error(502, "The worker died."),
    "lone surrogate": choice(message={"content": "neutral \ud83d"}),
    "bad utf-8": (200, b'{"choices": [{"message": {"content": "neutr\xe1l"}}]}'),
}
RUN_OUT = {
    "revoked key": error(401, "Incorrect API key provided."),
    "openrouter credit": error(402, "This request requires more credits."),
    "openai credit": error(429, "Check your plan.", code="insufficient_quota"),
    "anthropic credit": error(400, "Your credit balance is too low."),
    "credit in other words": error(400, "余额不足"),
    "suspended key": error(403, "Consumer has been suspended."),
}


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The waits between tries, which are added up in place of being slept."""
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    return slept


@pytest.fixture
def evaluate(cli, server, write_table):
    """Evaluate twelve pairs through the server. Every gold label is neutral."""
    header = ("premise", "hypothesis", "label")
    for side in ("standard", "dialect"):
        rows = [(f"The {side} text {n}.", f"Claim {n}.", "neutral") for n in range(12)]
        write_table(f"{side}.tsv", header, *rows)
    data = ("--standard", "standard.tsv", "--variant", "dialect.tsv", "--out", "run", "--json")
    return lambda *more: cli("evaluate", *data, "--model", "m", "--base-url", server.url, *more)


def failing(response, *texts):
    return lambda prompt, body: response if any(text in prompt for text in texts) else "neutral"


def records(file="run/predictions.jsonl"):
    lines = Path(file).read_bytes().splitlines() if Path(file).exists() else []
    return [json.loads(line) for line in lines]


def refused(file="run/predictions.jsonl"):
    return [record for record in records(file) if record.get("refused")]


def unanswered(outcome):
    [result] = outcome.json["results"]
    return result["standard"]["unanswered"], result["variant"]["unanswered"]


@pytest.mark.parametrize("provider", REFUSALS)
def test_a_refused_item_is_recorded_and_the_run_finishes(evaluate, server, provider):
    server.respond = failing(REFUSALS[provider], "dialect text 5.")
    assert unanswered(evaluate()) == (0, 1)
    assert [record["texts"][0] for record in refused()] == ["The dialect text 5."]
    answered = [prompt for prompt in server.prompts if "standard text" in prompt]
    assert len(answered) == 12


@pytest.mark.parametrize("concurrency", [1, 8])
def test_a_run_may_begin_with_its_refused_items(evaluate, server, concurrency):
    server.respond = failing(FLAGGED, "standard text")
    assert unanswered(evaluate("--concurrency", concurrency)) == (12, 0)


def test_a_resumed_run_may_have_only_refused_items_left(evaluate, server):
    server.respond = failing((503, {}), "dialect text")
    assert evaluate().code == 1
    server.respond = failing(FLAGGED, "dialect text")
    assert unanswered(evaluate()) == (0, 12)


def test_an_outage_part_way_is_never_a_refusal(evaluate, server):
    server.respond = lambda prompt, body: "neutral" if len(server.requests) <= 20 else (500, {})
    assert (evaluate("--concurrency", 1).code, len(records()), refused()) == (1, 20, [])


def test_a_rejection_that_does_not_last_is_no_refusal(evaluate, server):
    server.respond = lambda prompt, body: (
        FLAGGED if "dialect text" in prompt and server.prompts.count(prompt) == 1 else "neutral"
    )
    assert unanswered(evaluate("--concurrency", 1)) == (0, 0)


@pytest.mark.parametrize("paid", [5, 23])
@pytest.mark.parametrize("cause", RUN_OUT)
def test_a_key_or_credit_that_runs_out_never_becomes_a_refusal(evaluate, server, cause, paid):
    server.respond = lambda prompt, body: (
        "neutral" if len(server.requests) <= paid else RUN_OUT[cause]
    )
    for _ in range(2):
        stopped = evaluate("--concurrency", 1)
        assert (stopped.code, len(records()), refused()) == (2, paid, [])
        assert "credit" in stopped.err
    server.respond = lambda prompt, body: "neutral"
    assert unanswered(evaluate()) == (0, 0)


def test_a_gateways_cache_does_not_hide_that_the_credit_ran_out(evaluate, server):
    cached = set()

    def respond(prompt, body):
        if len(cached) < 10 and "standard text" not in prompt:
            cached.add(prompt)
        return "neutral" if prompt in cached else RUN_OUT["credit in other words"]

    server.respond = respond
    assert (evaluate("--concurrency", 1).code, refused()) == (2, [])


def test_a_server_that_refuses_every_item_records_none(evaluate, server):
    server.respond = failing(REFUSALS["vllm context"], "standard text", "dialect text")
    stopped = evaluate()
    assert (stopped.code, records()) == (2, [])
    assert "refused every item" in stopped.err


@pytest.mark.parametrize(
    ("parameter", "response"),
    [
        ("top_p", error(400, "Give either `temperature` or `top_p`.")),
        ("top_k", error(500, "topK is not supported")),
        ("seed", (400, [{"error": {"code": 400, "message": 'Unknown name "seed".'}}])),
        ("seed", (422, {"detail": [{"loc": ["body", "seed"], "msg": "Extra inputs"}]})),
        ("seed", error(400, "Provider returned error", metadata={"raw": "seed: not allowed"})),
        ("seed", error(400, "Not allowed.", param="seed")),
    ],
)
def test_a_rejected_parameter_is_left_out_and_named(evaluate, server, parameter, response):
    server.respond = lambda prompt, body: response if parameter in body else "neutral"
    outcome = evaluate("--temperature", 0.5, "--concurrency", 2)
    assert unanswered(outcome) == (0, 0)
    assert f"without {parameter}," in outcome.err
    assert f"left_out:{parameter} " in outcome.json["results"][0]["signature"]


def test_a_temperature_that_was_asked_for_is_never_left_out_unasked(evaluate, server):
    response = error(400, "`temperature` is deprecated for this model.")
    server.respond = lambda prompt, body: response if "temperature" in body else "neutral"
    stopped = evaluate("--temperature", 0.5)
    assert (stopped.code, records()) == (2, [])
    assert "pass --request-option temperature=null." in stopped.err
    mended = evaluate("--temperature", 0.5, "--request-option", "temperature=null")
    assert "request:temperature=null" in mended.json["results"][0]["signature"]


def test_request_options_are_one_system_however_they_are_written(evaluate, server):
    flags = ("--request-option", "top_p = 0.5", "--request-option", 'extra={"b": 1, "a": null}')
    assert evaluate(*flags).code == 0
    assert server.requests[0]["body"].items() >= {"top_p": 0.5, "temperature": 0}.items()
    assert server.requests[0]["body"]["extra"] == {"a": None, "b": 1}
    server.requests.clear()
    options = {"extra": {"a": None, "b": 1}, "top_p": 0.5}
    benchmark = dialectgap.read_benchmark("standard.tsv", ["dialect.tsv"])
    model = Model("m", base_url=server.url, request_options=options)
    dialectgap.evaluate(benchmark, model, out="run", reuse=True)
    assert server.requests == []
    assert "differs in: request" in evaluate().err


def test_a_study_takes_request_options(server):
    Path("study.toml").write_text(
        'benchmarks = ["sample"]\nlimit = 1\n[llms.a]\nmodel = "m"\nprompts = ["nli-zero"]\n'
        f'options = {{ base_url = "{server.url}", request_options = ["temperature=null"] }}\n'
    )
    dialectgap.run_study("study.toml")
    assert {"temperature" in request["body"] for request in server.requests} == {False}


@pytest.mark.parametrize(
    "option",
    [
        *("seed", "effort=low", "=1", "top_p=NaN", "messages=[]", 'api_key="hidden"'),
        'extra_headers={"Authorization": "Basic hidden"}',
    ],
)
def test_a_malformed_request_option_is_refused_before_any_request(evaluate, server, option):
    outcome = evaluate("--request-option", option)
    assert (outcome.code, server.requests) == (2, [])
    assert "--request-option is wrong" in outcome.err
    assert "hidden" not in outcome.err


def test_request_options_need_a_server(tiny_encoder):
    with pytest.raises(InputError, match="--request-option does not apply"):
        dialectgap.evaluate("sample", Model(tiny_encoder, request_options={"seed": None}))


@pytest.mark.parametrize(("texts", "code"), [("", 2), ("Claim", 2), ("dialect text 5.", 0)])
def test_too_few_tokens_names_the_flag(evaluate, server, texts, code):
    server.respond = failing(TOO_FEW_TOKENS, texts)
    outcome = evaluate()
    assert outcome.code == code
    assert "--max-new-tokens" in outcome.err


@pytest.mark.parametrize(
    "response",
    [
        (200, {"error": {"code": 502, "message": "The provider is down"}}),
        choice(finish_reason="error", error={"code": 429, "message": "The provider is down"}),
        (503, [{"error": {"code": 503, "message": "The provider is down"}}]),
    ],
)
def test_an_error_in_the_body_is_shown_and_tried_again(evaluate, server, response):
    server.respond = lambda prompt, body: response
    stopped = evaluate()
    assert stopped.code == 1
    assert ': "The provider is down")' in stopped.err
    server.requests.clear()
    server.respond = lambda prompt, body: (
        response if server.prompts.count(prompt) < 2 else "neutral"
    )
    assert unanswered(evaluate()) == (0, 0)


def test_the_defaults_outlast_a_minute_of_rate_limits(evaluate, server, clock):
    server.headers = {}
    server.respond = lambda prompt, body: (429, {}) if sum(clock) <= 60 else "neutral"
    assert unanswered(evaluate("--concurrency", 1)) == (0, 0)


def test_the_served_model_is_named_and_recorded(evaluate, server):
    server.extra = {"model": "tiny-Q4_K_M.gguf"}
    outcome = evaluate()
    assert "served_model:tiny-Q4_K_M.gguf" in outcome.json["results"][0]["signature"]
    assert outcome.err.count('with "tiny-Q4_K_M.gguf"') == 1


def test_sampling_is_from_the_whole_distribution_unless_an_option_says_otherwise(evaluate, server):
    assert evaluate("--temperature", 0.7, "--request-option", "top_p=0.9").code == 0
    assert server.requests[0]["body"].items() >= {"top_k": -1, "min_p": 0, "top_p": 0.9}.items()


def test_plain_text_is_refused_where_the_server_would_add_a_template(evaluate, server):
    server.extra = {"system_fingerprint": "fp_ollama"}
    stopped = evaluate("--no-chat-template")
    assert (stopped.code, records()) == (2, [])
    assert "Pass --chat-template" in stopped.err
    assert evaluate("--out", "chat").code == 0


@pytest.mark.parametrize("texts", ["", "dialect text 5."])
def test_a_servers_words_carry_no_control_character_or_key(evaluate, server, monkeypatch, texts):
    monkeypatch.setenv("MY_KEY", "sk-secret")
    words = "\x1b[2J\x9b31m\x07 sk-secret"
    server.extra, server.respond = {"model": words}, failing(error(400, words), texts)
    outcome = evaluate("--api-key-env", "MY_KEY")
    assert r"\x1b[2J" in outcome.err
    stored = [file.read_text() for file in Path("run").rglob("*.json*")]
    for unwanted in ("\x1b", "\\u001b", "\x9b", "\x07", "secret"):
        assert unwanted not in "".join([outcome.out, outcome.err, *stored])


def test_a_secret_in_an_earlier_runs_address_is_not_reported(evaluate, server, cli):
    evaluate()
    manifest = Path("run/manifest.json")
    manifest.write_text(manifest.read_text().replace(server.url, f"{server.url}/opensesame"))
    assert "opensesame" not in str(cli("report", "run", "--json").json)
    assert "opensesame" not in Path("run/report/report.html").read_text()


def translated(url, out="run", **options):
    benchmark = dialectgap.read_benchmark("standard.tsv", ["dialect.tsv"])
    engine = Translate("t", source="eu", base_url=url, **options)
    return dialectgap.evaluate(benchmark, lambda a, b: "neutral", translate=engine, out=out)


@pytest.mark.usefixtures("evaluate")
def test_a_refused_translation_is_recorded_and_counted_for_each_side(server):
    server.respond = failing(REFUSALS["gemini"], "dialect text 5.", "dialect text 6.")
    [result] = translated(server.url).to_dict()["results"]
    assert any(
        "refused" in note and "0 of 12 standard items and 2 of 12 variant items" in note
        for note in result["notes"]
    )
    assert len(refused("run/translations.jsonl")) == 2


@pytest.mark.usefixtures("evaluate")
@pytest.mark.parametrize("texts", [("",), ("The standard", "The dialect", "Claim")])
def test_a_translator_that_refuses_every_text_records_none(server, texts):
    server.respond = failing(TOO_FEW_TOKENS, *texts)
    with pytest.raises(InputError, match="--translate-max-new-tokens"):
        translated(server.url)
    assert records("run/translations.jsonl") == []


def test_a_translator_takes_request_options(evaluate, server):
    flags = ("--translate", "t", "--translate-from", "eu", "--translate-base-url", server.url)
    server.respond = lambda prompt, body: (
        error(400, "No thinking.") if body["model"] == "t" and "think" not in body else "neutral"
    )
    assert "--translate-request-option" in evaluate(*flags).err
    mended = evaluate(*flags, "--translate-request-option", "think=false")
    assert "translate_request:think=false" in mended.json["results"][0]["signature"]


def test_two_deployments_share_no_translation(server, write_table):
    table = write_table("in.tsv", ["text"], ["kaixo"])
    server.respond = lambda prompt, body: server.requests[-1]["path"].rpartition("?")[2]
    for query in ("deployment=a", "deployment=b"):
        engine = Translate("t", source="eu", base_url=f"{server.url}?{query}")
        assert query in dialectgap.translate_file(table, engine, "out.tsv").read_text()
