import base64
import itertools
import threading
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectgap.backends import connection
from dialectgap.backends.client import Client
from dialectgap.backends.decoding import Decoding, Reply
from dialectgap.backends.dispatch import Dispatcher, StoppedError
from dialectgap.backends.responses import Failure, Kind
from dialectgap.errors import IncompleteError, InputError
from dialectgap.systems.model import Model

PROMPTS = [f"prompt {number}" for number in range(20)]
GREEDY = Decoding(7)

pytestmark = pytest.mark.slow


def ask(url, prompts=("hello",), decoding=GREEDY, chat=True, **options):
    model = Model(base_url=url, **options)
    client = Client("m", model, timeout=model.timeout, retries=model.retries)
    return client.ask([(prompt,) for prompt in prompts], decoding, chat=chat)


def test_each_reply_comes_with_its_prompts_position_and_token_counts(server):
    server.respond = lambda prompt, body: prompt.upper()
    assert dict(ask(server.url, PROMPTS)) == {
        number: Reply(f"PROMPT {number}", tokens=(11, 2)) for number in range(20)
    }


def test_chat_sends_one_user_turn_and_turns_off_the_servers_own_decoding(server):
    list(ask(server.url))
    [request] = server.requests
    assert request["path"] == "/v1/chat/completions"
    assert request["body"] == {
        "model": "m",
        "messages": [{"role": "user", "content": "hello"}],
        "max_tokens": 7,
        "temperature": 0,
        "repetition_penalty": 1,
        "repeat_penalty": 1,
        "frequency_penalty": 0,
        "presence_penalty": 0,
    }


def test_a_schema_is_sent_as_a_strict_response_format(server):
    schema = {"type": "object", "properties": {"answer": {"enum": ["yes", "no"]}}}
    list(ask(server.url, decoding=Decoding(7, schema=schema)))
    assert server.requests[0]["body"]["response_format"] == {
        "type": "json_schema",
        "json_schema": {"name": "answer", "strict": True, "schema": schema},
    }


def test_without_chat_the_text_goes_to_plain_completions(server):
    assert dict(ask(server.url + "/", chat=False))[0].text == "neutral"
    assert server.requests[0]["path"] == "/v1/completions"


def test_a_prompt_keeps_its_seed_in_any_order(server):
    sampled = Decoding(7, temperature=0.3, seed=0)
    list(ask(server.url, ["a", "b"], sampled))
    list(ask(server.url, ["b", "a"], sampled))
    assert len({(r["prompt"], r["body"]["seed"]) for r in server.requests}) == 2
    assert len({r["body"]["seed"] for r in server.requests}) == 2


def test_as_many_requests_run_at_once_as_asked_and_no_more(server):
    together, running, counts = threading.Barrier(5, timeout=30), [], []

    def respond(prompt, body):
        running.append(prompt)
        counts.append(len(running))
        together.wait()
        running.remove(prompt)
        return "neutral"

    server.respond = respond
    assert len(list(ask(server.url, PROMPTS, concurrency=5, retries=0))) == 20
    assert max(counts) == 5


@pytest.mark.parametrize("status", [429, 500])
def test_a_passing_fault_is_retried_and_gives_one_reply(server, status):
    server.respond = lambda prompt, body: (status, {}) if server.prompts.count(prompt) < 3 else "ok"
    replies = list(ask(server.url, PROMPTS, retries=2))
    assert sorted(position for position, _ in replies) == list(range(20))
    assert len(server.requests) == 60


SERVER_ERRORS = [
    ((500, b"oops"), "HTTP 500"),
    ((504, b"<html>Gateway time-out</html>"), "HTTP 504"),
    ((200, b'{"choices": [{"mess'), "not a completion"),
    ((200, b"<html>a login page</html>"), "not a completion"),
    ((200, {"choices": []}), "not a completion"),
    ((200, {"choices": [{}]}), "not a completion"),
    ((200, {"choices": [{"text": "", "finish_reason": "error"}]}), 'stopped: "error"'),
    ((200, {"error": "overloaded"}), '"overloaded"'),
]


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_never_blamed_on_a_prompt(server, status):
    server.respond = lambda prompt, body: (status, {}) if prompt == "prompt 3" else "ok"
    replies = {}
    with pytest.raises(IncompleteError, match=f"no answer to 1 request .*HTTP {status}"):
        replies.update(ask(server.url, PROMPTS, retries=1))
    assert set(replies) == set(range(20)) - {3}


@pytest.mark.parametrize(("fault", "cause"), SERVER_ERRORS)
def test_only_a_prompt_that_always_breaks_a_working_server_is_refused(
    server, monkeypatch, fault, cause
):
    monkeypatch.setattr(connection.time, "sleep", lambda seconds: None)
    server.respond = lambda prompt, body: fault if prompt == "prompt 0" else "ok"
    replies = dict(ask(server.url, PROMPTS[:3], concurrency=1))
    assert cause in replies[0].refused
    assert [replies[1].text, replies[2].text] == ["ok", "ok"]
    server.respond = lambda prompt, body: fault
    with pytest.raises(IncompleteError, match=f"no answer to 3 requests .*{cause}"):
        list(ask(server.url, PROMPTS[:3], retries=0))


@pytest.mark.parametrize("retries", [0, 2, 5])
def test_eleven_server_errors_in_a_row_are_no_refusal(server, retries):
    server.respond = lambda prompt, body: (
        (502, {}) if prompt == "hello" and server.prompts.count(prompt) <= 11 else "ok"
    )
    assert dict(ask(server.url, retries=retries))[0].text == "ok"


@pytest.mark.parametrize("field", ["code", "type"])
def test_an_empty_account_is_not_waited_for_as_a_rate_limit_is(server, field):
    error = {"message": "See your plan.", field: "insufficient_quota"}
    server.respond = lambda prompt, body: (429, {"error": error})
    with pytest.raises(InputError, match="Add credit"):
        list(ask(server.url, PROMPTS, concurrency=2))
    assert len(server.requests) == 2


def test_a_time_out_leaves_the_work_incomplete(server):
    released = threading.Event()
    server.respond = lambda prompt, body: released.wait(30) and "late"
    with pytest.raises(IncompleteError, match=r"no reply in 0\.05 s"):
        list(ask(server.url, timeout=0.05, retries=0))
    released.set()


def test_a_server_that_has_stopped_leaves_the_work_incomplete(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(IncompleteError, match=r"20 requests .*no connection"):
        list(ask(server.url, PROMPTS, retries=0))


def test_null_content_is_an_empty_reply_that_may_be_out_of_tokens(server):
    choice = {"message": {"content": None}, "finish_reason": "length"}
    server.respond = lambda prompt, body: (200, {"choices": [choice]})
    assert list(ask(server.url)) == [(0, Reply("", out_of_tokens=True))]


@pytest.mark.parametrize(
    ("status", "remedy"), [(401, "--api-key-env"), (404, "--model"), (400, "--model")]
)
def test_a_wrong_key_or_model_stops_after_one_round(server, status, remedy):
    server.respond = lambda prompt, body: (status, {"error": {"message": "no"}})
    with pytest.raises(InputError, match=f"HTTP {status}.*{remedy}"):
        list(ask(server.url, PROMPTS, concurrency=4))
    # Status 400 may be about one prompt, so a probe follows, and a second with fewer parameters.
    assert len(server.requests) == (6 if status == 400 else 4)


def test_a_reasoning_model_gets_the_parameters_that_it_takes(server):
    def respond(prompt, body):
        for name in {"max_tokens", "temperature"} & set(body):
            return 400, {"error": {"message": "no", "param": name, "code": "unsupported_value"}}
        return str(body["max_completion_tokens"])

    server.respond = respond
    assert [reply.text for _, reply in ask(server.url, PROMPTS)] == ["7"] * 20


@pytest.mark.parametrize("wording", ["Unknown name {}.", "Invalid request."])
def test_only_parameters_that_the_server_rejects_are_left_out(server, wording):
    def respond(prompt, body):
        unknown = sorted({"repetition_penalty", "top_k"} & set(body))
        return (400, {"error": wording.format(unknown[0])}) if unknown else "ok"

    server.respond = respond
    client = Client("m", Model(base_url=server.url))
    replies = list(client.ask([(prompt,) for prompt in PROMPTS], Decoding(7, temperature=0.4)))
    assert [reply.text for _, reply in replies] == ["ok"] * 20
    assert {"repetition_penalty", "top_k"} <= set(client.left_out)
    assert {"temperature", "seed"} <= set(server.requests[-1]["body"])
    assert ("top_p" in client.left_out) == (wording == "Invalid request.")


def test_an_error_that_quotes_a_prompt_leaves_no_parameter_out(server):
    server.respond = lambda prompt, body: (400, {"error": prompt}) if "outside" in prompt else "ok"
    replies = dict(ask(server.url, ["the temperature outside", "hello"], concurrency=1))
    assert replies[0].refused
    assert all("temperature" in request["body"] for request in server.requests)


def counting(kept):
    """A server that counts a token for each word, and keeps `kept(words)` of them."""

    def respond(prompt, body):
        usage = {"prompt_tokens": kept(len(prompt.split())), "completion_tokens": 1}
        return 200, {"choices": [{"message": {"content": "ok"}}], "usage": usage}

    return respond


@pytest.mark.parametrize(
    ("kept", "cut"),
    [
        (lambda words: min(words, 1024), {1025, 1100, 5000}),
        (lambda words: words if words <= 1024 else 514, {1025, 1100, 5000}),
        (lambda words: words, set()),
        (lambda words: 300, set()),
    ],
    ids=["keeps what fits", "keeps half", "keeps all", "does not count"],
)
def test_a_prompt_that_the_server_cuts_in_silence_is_refused(server, kept, cut):
    lengths = [5, 700, 514, 1023, 1025, 300, 5000, 1000, 1100]
    server.respond = counting(kept)
    replies = ask(server.url, ["word " * length for length in lengths], concurrency=1)
    assert {lengths[at] for at, reply in replies if reply.refused} == cut


def test_few_prompts_are_tested_for_a_cut(server):
    server.respond = counting(lambda words: words)
    list(ask(server.url, ["word " * length for length in range(240, 340)], concurrency=1))
    assert len(server.requests) <= 105


def test_what_is_meant_for_openai_goes_to_no_other_host(server, monkeypatch):
    for variable in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{variable}", "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: secret\nauthorization: Bearer secret")
    list(ask(server.url))
    assert "secret" not in str(server.requests[0]["headers"])


def test_the_named_key_is_sent_and_never_shown(server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-secret\n")
    server.respond = lambda prompt, body: (401, {"error": {"message": "sk-secret is wrong"}})
    with pytest.raises(InputError, match=r"\*\*\* is wrong"):
        list(ask(server.url, api_key_env="MY_KEY"))
    assert server.requests[0]["headers"]["Authorization"] == "Bearer sk-secret"


def test_a_redirect_is_not_followed(server, start_server):
    other = start_server()
    server.headers = {"Location": other.url + "/chat/completions"}
    server.respond = lambda prompt, body: (307, {})
    with pytest.raises(InputError, match="HTTP 307"):
        list(ask(server.url))
    assert other.requests == []


@pytest.mark.parametrize(("key", "is_kept"), [("sk-0123456789abcdef", False), ("none", True)])
def test_a_reply_that_echoes_the_key_loses_it_unless_it_is_a_word(
    server, monkeypatch, key, is_kept
):
    monkeypatch.setenv("MY_KEY", key)
    server.respond = lambda prompt, body: f"It is {key}."
    [(_, reply)] = ask(server.url, api_key_env="MY_KEY")
    assert (key in reply.text) == is_kept


def test_a_missing_key_is_refused_before_any_request(server, monkeypatch):
    monkeypatch.delenv("MY_KEY", raising=False)
    with pytest.raises(InputError, match="MY_KEY holds no API key"):
        list(ask(server.url, api_key_env="MY_KEY"))
    assert server.requests == []


def test_a_key_given_for_the_variables_name_is_not_shown(server):
    with pytest.raises(InputError, match="name of an environment variable") as error:
        ask(server.url, api_key_env="hf_secret")
    assert "secret" not in str(error.value)


def test_credentials_in_the_url_reach_the_server_but_not_the_address(server):
    url = server.url.replace("//", "//me:secret@") + "?token=hidden"
    assert Client("m", Model(base_url=url)).address == server.url
    list(ask(url))
    [request] = server.requests
    assert request["path"] == "/v1/chat/completions?token=hidden"
    assert request["headers"]["Authorization"] == "Basic " + base64.b64encode(b"me:secret").decode()


@pytest.mark.parametrize(
    "url",
    [
        "http://127.0.0.1:18431/v1",
        "https://generativelanguage.example/v1beta/openai",
        "https://gpu-node-0123.example/api/paas/v4",
        "https://team.example/openai/deployments/gpt-4o-mini",
    ],
)
def test_an_ordinary_address_is_stored_as_it_is(url):
    assert Client("gpt-4o-mini", Model(base_url=url)).identity == {"server": url}


@pytest.mark.parametrize(
    "url",
    [
        "https://{}@gateway.example/v1",
        "https://{}.gateway.example/v1",
        "https://gateway.example/v1/{}",
        "https://gateway.example/v1;key={}/openai",
        "https://gateway.example/v1#{}",
    ],
)
def test_a_secret_is_not_stored_wherever_it_stands(url):
    client = Client("m", Model(base_url=url.format("k7opensesame42")))
    assert "opensesame" not in str(client.identity)
    assert Client("m", Model(base_url=client.address)).identity == client.identity


def test_a_secret_in_the_path_tells_servers_apart_and_is_never_shown(server):
    urls = [server.url.replace("/v1", f"/{word}/v1") for word in ("opensesame", "swordfish")]
    first, second = (Client("m", Model(base_url=url)) for url in urls)
    assert first.identity != second.identity
    server.respond = lambda prompt, body: (404, {"error": f"No {server.requests[-1]['path']}"})
    with pytest.raises(InputError, match="HTTP 404") as error:
        list(ask(urls[0]))
    assert "opensesame" not in str(error.value)
    assert server.requests[0]["path"] == "/opensesame/v1/chat/completions"
    with pytest.raises(InputError, match="whole URL with --base-url"):
        list(ask(first.address))


@pytest.mark.parametrize("url", ["", "localhost:8000/v1", "http://", "http://localhost:port"])
def test_a_malformed_url_is_refused(url):
    with pytest.raises(InputError, match="not an http or https URL"):
        Client("m", Model(base_url=url))


@given(
    st.sets(st.integers(0, 19)),
    st.integers(0, 60),
    st.integers(1, 6),
    st.sampled_from([Kind.REJECTED, Kind.SERVER_ERROR]),
)
def test_only_prompts_that_are_at_fault_are_ever_refused(filtered, credit, concurrency, kind):
    """The server rejects a filtered prompt and an empty account with the very same response."""
    spent = itertools.count()

    def request(prompt):
        bad = next(spent) >= credit or prompt in [PROMPTS[n] for n in filtered]
        return Failure(kind, "an error") if bad else Reply("ok")

    replies = []
    try:
        replies.extend(
            Dispatcher(PROMPTS, request, request, concurrency=concurrency, tries=6).replies()
        )
    except StoppedError:
        assert next(spent) > credit
        assert not any(reply.refused for _, reply in replies)
    else:
        assert sorted(position for position, _ in replies) == list(range(20))
        assert {position for position, reply in replies if reply.refused} == filtered


@pytest.mark.parametrize(
    ("headers", "waits"),
    [
        ({"Retry-After": "7"}, [7]),
        ({"Retry-After": "Thu, 01 Jan 1970 00:00:09 GMT"}, [9]),
        ({"Retry-After": "3600"}, []),
    ],
)
def test_retry_after_is_obeyed_unless_it_is_very_long(server, monkeypatch, headers, waits):
    slept = []
    monkeypatch.setattr(connection, "time", SimpleNamespace(sleep=slept.append, time=lambda: 0))
    server.headers, server.respond = headers, lambda prompt, body: (429, {})
    with pytest.raises(IncompleteError):
        list(ask(server.url, retries=1))
    assert slept == waits
