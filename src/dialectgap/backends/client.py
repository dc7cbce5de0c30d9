"""Ask an OpenAI-compatible server: prompts go in, and replies come out as they arrive."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from queue import SimpleQueue
from threading import Thread
from typing import Any, Self
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from pydantic import BaseModel, Field, ValidationError, model_validator

from dialectgap.backends.decoding import Decoding, Reply
from dialectgap.backends.options import RETRIES, TIMEOUT_SECONDS, Backend
from dialectgap.errors import IncompleteError, InputError, counted, quoted, require
from dialectgap.storage.hashing import digest

log = logging.getLogger(__name__)

_OPENAI = ("https", "api.openai.com")
_TEMPORARY = (408, 409, 429)
_FAILURES_IN_A_ROW = 3
_SHORTEST_SECRET_IN_A_QUERY = 6


@dataclass(frozen=True)
class Terms:
    """What the caller's users know the settings as. The client's errors use these names."""

    server: str = "The server"
    model: str = "--model"
    url: str = "--base-url"
    key: str = "--api-key-env"
    gentler: str = ", perhaps with a lower --concurrency or a higher --retries or --timeout"


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        parts = self.content or ""
        return parts if isinstance(parts, str) else "".join(part.text for part in parts)


class _Choice(BaseModel):
    message: _Message | None = None
    text: str | None = None
    finish_reason: str | None = None

    @model_validator(mode="after")
    def _is_an_answer(self) -> Self:
        if (
            self.finish_reason in ("error", "abort")
            or not {"message", "text"} & self.model_fields_set
        ):
            raise ValueError("the request failed")
        return self


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class Client:
    """The model `name` at `options.base_url`. Raises InputError for a malformed URL."""

    def __init__(
        self,
        name: str,
        options: Backend,
        terms: Terms | None = None,
        *,
        timeout: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
    ) -> None:
        self._name, self._options, self._terms = name, options, terms or Terms()
        self._timeout, self._retries = timeout, retries
        self._url = _split(options.base_url or "")
        variable = options.api_key_env
        if variable and variable not in os.environ and not re.fullmatch(r"[A-Z0-9_]+", variable):
            # The value is neither shown nor stored, since it may be the key itself.
            raise InputError(
                "--api-key-env takes the name of an environment variable that is set, not a key."
            )
        if variable and self._url.password:
            raise InputError("--base-url has a password, which would replace the key. Use one.")
        host = self._url.netloc.rpartition("@")[2]
        self.address = f"{self._url.scheme}://{host}{self._url.path.rstrip('/')}"
        """The URL without credentials or query: safe to store and to print."""
        self.query = digest(self._url.query) if self._url.query else None
        """A hash of the URL's query, which may choose a deployment and may be a secret."""
        self._openai: Any = None
        self._rejected: dict[str, object] = {}

    def connect(self) -> None:
        """Get ready to ask, without a request. Raises InputError if the key is missing."""
        require("openai", "--base-url")
        import openai

        key = self._key() or "none"
        self._openai = openai.OpenAI(
            base_url=self._url._replace(query="", fragment="").geturl(),
            api_key=key,
            timeout=self._timeout,
            max_retries=self._retries,
            default_query=dict(parse_qsl(self._url.query)),
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        if not self._is_openai():
            # The library adds these from the environment, where they are meant for OpenAI.
            custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
            names = [line.partition(":")[0].strip() for line in custom]
            names += ["OpenAI-Organization", "OpenAI-Project"]
            omitted: dict[str, Any] = {
                n: openai.omit for n in names if n.lower() != "authorization"
            }
            self._openai = self._openai.copy(
                default_headers=omitted | {"Authorization": f"Bearer {key}"}
            )

    def ask(
        self, prompts: Sequence[str], decoding: Decoding, *, chat: bool = True
    ) -> Iterator[tuple[int, Reply]]:
        """Yield each prompt's position and reply, in the order in which they arrive.

        After all the replies that came, raises InputError if the server refused a request, and
        IncompleteError if one failed in spite of retries.
        """
        if self._openai is None:
            self.connect()
        outcomes: SimpleQueue[tuple[int, Reply | Exception]] = SimpleQueue()

        def send(position: int) -> None:
            try:
                outcomes.put((position, self._request(prompts[position], decoding, chat)))
            except Exception as error:  # noqa: BLE001 - raised in the caller's thread
                outcomes.put((position, error))

        waiting = iter(range(len(prompts)))
        failures: dict[int, Exception] = {}
        running = answered = in_a_row = 0
        while True:
            # A wrong key or a dead server costs one round, but a bad item does not stop the rest.
            healthy = in_a_row < (_FAILURES_IN_A_ROW if answered else 1)
            for position in islice(waiting, self._options.concurrency - running if healthy else 0):
                # Unlike a pool's threads, a daemon does not keep Ctrl-C waiting for a time-out.
                Thread(target=send, args=(position,), daemon=True).start()
                running += 1
            if not running:
                break
            position, outcome = outcomes.get()
            running -= 1
            in_a_row = 0 if isinstance(outcome, Reply) else in_a_row + 1
            if isinstance(outcome, Reply):
                answered += 1
                yield position, outcome
            else:
                failures[position] = outcome
        if failures:
            raise self._explain(failures, prompts, answered, chat=chat)

    def _request(self, prompt: str, decoding: Decoding, chat: bool) -> Reply:
        import openai

        body: dict[str, object] = {"model": self._name}
        body |= {"messages": [{"role": "user", "content": prompt}]} if chat else {"prompt": prompt}
        limit = "max_completion_tokens" if "max_tokens" in self._rejected else "max_tokens"
        body[limit] = decoding.max_new_tokens
        if "temperature" not in self._rejected:
            body["temperature"] = decoding.temperature
        if decoding.temperature:
            body["seed"] = decoding.seed_for(prompt)
        route = "/chat/completions" if chat else "/completions"
        try:
            return _read_reply(self._openai.post(route, body=body, cast_to=bytes))
        except openai.BadRequestError as error:
            if error.code == "content_filter":  # A refusal to answer, as final as any reply.
                return Reply("")
            # Reasoning models reject two parameters that other servers need, and say which.
            unsupported = str(error.code).startswith("unsupported")
            if not (unsupported and error.param in {"max_tokens", "temperature"} & set(body)):
                raise
            first = self._rejected.setdefault(str(error.param), error) is error
            if first and error.param == "temperature":
                log.warning("%s takes no temperature, so it uses its own.", self._name)
        return self._request(prompt, decoding, chat)

    def _explain(
        self, failures: dict[int, Exception], prompts: Sequence[str], answered: int, *, chat: bool
    ) -> Exception:
        import openai

        for position, error in failures.items():
            if not isinstance(error, openai.APIError | ValidationError):
                return error
            if isinstance(error, openai.APIStatusError):
                status = error.status_code
                if status < 500 and status not in _TEMPORARY:
                    remedy = self._remedy(status)
                    if status == 404 and not chat:
                        remedy += " If the server has no /completions, pass --chat-template."
                    if status == 400:
                        remedy += f" The request ends in {quoted(prompts[position][-100:], 101)}."
                    return InputError(
                        f"{self._terms.server} at {self.address} refused a request for "
                        f'"{self._name}" ({self._cause(error)}). {remedy}'
                    )
        return IncompleteError(
            f"{self._terms.server} at {self.address} gave no answer to "
            f"{counted(len(prompts) - answered, 'request')} "
            f"({self._cause([*failures.values()][-1])}). The answers so far are saved: repeat the "
            f"command to resume{self._terms.gentler}."
        )

    def _remedy(self, status: int) -> str:
        terms = self._terms
        if status in (401, 403):
            return f"Put the key in an environment variable, and name that with {terms.key}."
        if status == 404:
            return f"Check {terms.model}, and {terms.url}, which usually ends in /v1."
        return f"Check {terms.model}, {terms.url} and the prompt."

    def _cause(self, error: Exception) -> str:
        import openai

        if isinstance(error, openai.APITimeoutError):
            return f"no reply in {self._timeout:g} s"
        if isinstance(error, openai.APIConnectionError):
            return "no connection; is the server running?"
        if not isinstance(error, openai.APIStatusError):
            return "its reply is not a completion in JSON"
        fields = error.body if isinstance(error.body, dict) else {}
        said = str(fields.get("message") or fields.get("detail") or error.body)
        query = [v for _, v in parse_qsl(self._url.query) if len(v) >= _SHORTEST_SECRET_IN_A_QUERY]
        for secret in filter(None, [self._key(), unquote(self._url.password or ""), *query]):
            said = said.replace(secret, "***")  # Some servers echo a key that they reject.
        return f"HTTP {error.status_code}: {quoted(said, 200)}"

    def _is_openai(self) -> bool:
        return (self._url.scheme, self._url.hostname) == _OPENAI

    def _key(self) -> str | None:
        variable = self._options.api_key_env or ("OPENAI_API_KEY" if self._is_openai() else None)
        if variable is None:
            return None
        key = os.environ.get(variable, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise InputError(f"The environment variable {variable} holds no API key. Set it.")
        return key


def _split(base_url: str) -> SplitResult:
    try:
        url = urlsplit(base_url.strip())
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url
    except ValueError:
        pass
    # The value is not shown, since it may hold a password.
    raise InputError("--base-url is not an http or https URL, such as http://localhost:8000/v1.")


def _read_reply(content: bytes) -> Reply:
    completion = _Completion.model_validate_json(content)
    choice, usage = completion.choices[0], completion.usage
    return Reply(
        (choice.message.text if choice.message else choice.text) or "",
        out_of_tokens=choice.finish_reason == "length",
        tokens=(usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else None,
    )
