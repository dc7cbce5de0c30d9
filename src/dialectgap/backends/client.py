"""Ask an OpenAI-compatible server: prompts go in, and replies come out as they arrive."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from threading import Lock
from typing import Any

from dialectgap.backends.advice import Terms, cautions, is_same_model, remedy, some_refused
from dialectgap.backends.connection import Connection
from dialectgap.backends.decoding import Conversation, Decoding, Reply
from dialectgap.backends.dispatch import HARMLESS_TEXT, Dispatcher, StoppedError
from dialectgap.backends.options import RETRIES, TIMEOUT_SECONDS, Backend
from dialectgap.backends.responses import Failure, Kind
from dialectgap.errors import DialectgapError, IncompleteError, InputError, counted

log = logging.getLogger(__name__)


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
        self._name, self._concurrency, self._terms = name, options.concurrency, terms or Terms()
        self._connection = Connection(options, timeout, retries)
        self._overrides = options.request_parameters()
        self._unsupported: set[str] = set()
        self._warned: set[str] = set()
        self._lock = Lock()
        self.address = self._connection.address
        """The URL without credentials or query: safe to store and to print."""
        parts = {
            "server": self.address,
            "query": self._connection.query,
            "request": " ".join(options.request_options or ()),
        }
        self.identity = {key: value for key, value in parts.items() if value}
        """What decides the replies, apart from the model's name, the prompts and the decoding."""

    def connect(self) -> None:
        """Get ready to ask, without a request. Raises InputError if the key is missing."""
        self._connection.open()

    def ask(
        self,
        prompts: Sequence[Conversation],
        decoding: Decoding,
        *,
        chat: bool = True,
        probe: str = HARMLESS_TEXT,
    ) -> Iterator[tuple[int, Reply]]:
        """Yield each prompt's position and reply as they arrive, and after them the refusals.

        `probe` is like the prompts, but with a harmless text. It is sent only after a rejection,
        to see whether the server still answers. After all the replies that came, raises InputError
        if a setting is wrong for every request, and IncompleteError if one failed in spite of
        retries.
        """
        self.connect()
        request = partial(self._request, decoding=decoding, chat=chat)
        replied, refusals = 0, []
        try:
            for position, reply in Dispatcher(request, prompts, probe, self._concurrency).replies():
                replied += 1
                refusals += [reply.refused] if reply.refused else []
                yield position, reply
        except StoppedError as stop:
            body = self._body((probe,), decoding, chat)
            raise self._error(stop.failure, body, replied, len(prompts)) from None
        if refusals:
            log.warning(some_refused(refusals, self._terms))

    def _body(self, prompt: Conversation, decoding: Decoding, chat: bool) -> dict[str, Any]:
        body: dict[str, Any] = {"model": self._name}
        turns = zip(cycle(("user", "assistant")), prompt)
        messages = [{"role": role, "content": text} for role, text in turns]
        body |= {"messages": messages} if chat else {"prompt": "".join(prompt)}
        limit = "max_completion_tokens" if "max_tokens" in self._unsupported else "max_tokens"
        body[limit] = decoding.max_new_tokens
        if "temperature" not in self._unsupported:
            body["temperature"] = decoding.temperature
        if decoding.temperature:
            body["seed"] = decoding.seed_for("".join(prompt))
        if decoding.schema is not None:
            described = {"name": "answer", "strict": True, "schema": decoding.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        return {key: value for key, value in (body | self._overrides).items() if value is not None}

    def _request(self, prompt: Conversation, decoding: Decoding, chat: bool) -> Reply | Failure:
        body = self._body(prompt, decoding, chat)
        outcome = self._connection.post("/chat/completions" if chat else "/completions", body)
        if isinstance(outcome, Failure):
            # OpenAI's reasoning models reject two parameters that other servers need.
            ours = {"max_tokens", "temperature"} & body.keys() - self._overrides.keys()
            if outcome.unsupported is None or outcome.unsupported not in ours:
                return outcome
            self._unsupported.add(outcome.unsupported)
            if outcome.unsupported == "temperature":
                self._warn(f"{self._name} takes no temperature, so it uses its own.")
            return self._request(prompt, decoding, chat)
        reply = outcome.reply
        if reply.served_model and not is_same_model(self._name, reply.served_model):
            # The name that was asked for is no secret, even if the URL's query repeats it.
            served = self._connection.without_secrets(reply.served_model)
            reply = replace(reply, served_model=served)
        for caution in cautions(replace(outcome, reply=reply), self._name, body, self._terms):
            self._warn(caution)
        return reply

    def _warn(self, warning: str) -> None:
        with self._lock:
            if warning not in self._warned:
                self._warned.add(warning)
                log.warning(warning)

    def _error(
        self, failure: Failure, body: dict[str, Any], replied: int, total: int
    ) -> DialectgapError:
        server = f"{self._terms.server} at {self.address}"
        if failure.kind is Kind.TEMPORARY:
            return IncompleteError(
                f"{server} gave no answer to {counted(total - replied, 'request')} ({failure}). "
                f"The answers so far are saved: repeat the command to resume{self._terms.gentler}."
            )
        refuses, saved = ("now refuses", " The answers are saved.") if replied else ("refuses", "")
        return InputError(
            f'{server} {refuses} requests for "{self._name}" ({failure}). '
            f"{remedy(failure, body, self._terms)}{saved}"
        )
