"""Ask an OpenAI-compatible server: prompts go in, and replies come out as they arrive."""

import logging
import math
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import Any

from dialectgap.backends.advice import Terms, remedy, some_refused
from dialectgap.backends.connection import Connection
from dialectgap.backends.decoding import Conversation, Decoding, Reply
from dialectgap.backends.dispatch import HARMLESS_TEXT, Dispatcher, StoppedError
from dialectgap.backends.options import RETRIES, TIMEOUT_SECONDS, Backend
from dialectgap.backends.responses import Failure, Kind
from dialectgap.errors import DialectgapError, IncompleteError, InputError, counted, quoted

log = logging.getLogger(__name__)

# A server fills in what a request leaves unsaid from its own or the model's defaults. So each
# request turns off what a local model does not use. Servers differ in the penalty's name.
_NO_PENALTIES = {
    "repetition_penalty": 1,
    "repeat_penalty": 1,
    "frequency_penalty": 0,
    "presence_penalty": 0,
}
_WHOLE_DISTRIBUTION = {"top_p": 1, "top_k": -1, "min_p": 0}
_FILLER = f" {HARMLESS_TEXT}"
# No server's context is shorter than these, so shorter prompts are not checked for a cut.
_ALWAYS_FITS_TOKENS, _ALWAYS_FITS_BYTES = 250, 2000

_Send = Callable[[Conversation], Reply | Failure]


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
        self._connection, self._tries = Connection(name, options, timeout, retries), retries + 1
        self._overrides = options.request_parameters()
        self._cuts = _CutDetector()
        self._has_answered = False
        self._served_models = {name, None}
        self.left_out: tuple[str, ...] = ()
        """The parameters that the server rejects, so that no request has them. Set before the
        first reply."""
        self.address = self._connection.address
        """The URL without any part that may be a secret: safe to store and to print."""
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

        `probe` is like the prompts, but with a harmless text. It is sent only after a failure, to
        see whether the server still answers. After all the replies that came, raises InputError if
        a setting is wrong for every request, and IncompleteError if the server was unavailable.
        """
        self.connect()
        dispatcher = Dispatcher(
            prompts,
            partial(self._request, partial(self._send, decoding=decoding, chat=chat)),
            partial(self._probe, probe, decoding, chat),
            concurrency=self._concurrency,
            tries=self._tries,
        )
        replied, refusals = 0, []
        try:
            for position, reply in dispatcher.replies():
                replied += 1
                refusals += [reply.refused] if reply.refused else []
                self._announce_model(reply.served_model)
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
        limit = "max_completion_tokens" if "max_tokens" in self.left_out else "max_tokens"
        body |= {limit: decoding.max_new_tokens, "temperature": decoding.temperature}
        body |= _NO_PENALTIES
        if decoding.temperature:
            body |= _WHOLE_DISTRIBUTION | {"seed": decoding.seed_for("".join(prompt))}
        if decoding.schema is not None:
            described = {"name": "answer", "strict": True, "schema": decoding.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        body |= dict.fromkeys(self.left_out) | self._overrides
        return {key: value for key, value in body.items() if value is not None}

    def _send(self, prompt: Conversation, decoding: Decoding, chat: bool) -> Reply | Failure:
        outcome = self._connection.post(self._body(prompt, decoding, chat))
        if isinstance(outcome, Failure):
            return outcome
        self._has_answered = True
        served = outcome.served_model
        served = served and self._connection.without_secrets(served)
        return replace(outcome, served_model=served, left_out=",".join(self.left_out) or None)

    def _request(self, send: _Send, prompt: Conversation) -> Reply | Failure:
        outcome = send(prompt)
        if isinstance(outcome, Reply) and outcome.tokens:
            return self._cuts.check(send, prompt, outcome.tokens[0]) or outcome
        return outcome

    def _probe(self, text: str, decoding: Decoding, chat: bool, length: int) -> Reply | Failure:
        """Send a harmless prompt. Until the first reply, also leave out what the server rejects.

        Only the probe decides that, because an error about a real prompt may quote its text.
        """
        padding = _FILLER * ((length - len(text)) // len(_FILLER))
        # The number keeps a gateway from answering out of its cache.
        prompt = (f"Test {secrets.randbelow(10**6)}.{padding}\n{text}",)
        earlier = self.left_out
        while isinstance(outcome := self._send(prompt, decoding, chat), Failure):
            rejected = self._rejected_parameters(outcome, self._body(prompt, decoding, chat))
            if not rejected:
                return outcome
            self.left_out = tuple(sorted([*self.left_out, *rejected]))
        if self.left_out != earlier:
            log.info(f"{self._name} is asked without {', '.join(self.left_out)}, which it rejects.")
        return outcome

    def _rejected_parameters(self, failure: Failure, body: dict[str, Any]) -> list[str]:
        """Return the parameters to leave out next. Those that the user chose always stay."""
        if self._has_answered or failure.kind not in (Kind.REJECTED, Kind.SERVER_ERROR):
            return []
        ours = body.keys() - self._overrides.keys()
        if body.get("temperature"):
            ours.discard("temperature")
        neutral = [name for name in _NO_PENALTIES | _WHOLE_DISTRIBUTION if name in ours]
        others = [name for name in ("seed", "temperature", "max_tokens") if name in ours]
        named = [*filter(failure.mentions, neutral)] or [*filter(failure.mentions, others)]
        # Some servers do not say which parameter they reject.
        return neutral if not named and failure.kind is Kind.REJECTED else named

    def _announce_model(self, served: str | None) -> None:
        if served and served not in self._served_models:
            self._served_models.add(served)
            log.info(f'{self._terms.server} answers for "{self._name}" with {quoted(served, 200)}.')

    def _error(
        self, failure: Failure, body: dict[str, Any], replied: int, total: int
    ) -> DialectgapError:
        server = f"{self._terms.server} at {self.address}"
        if failure.may_pass:
            return IncompleteError(
                f"{server} gave no answer to {counted(total - replied, 'request')} ({failure}). "
                f"The answers so far are saved: repeat the command to resume{self._terms.gentler}."
            )
        refuses, saved = ("now refuses", " The answers are saved.") if replied else ("refuses", "")
        return InputError(
            f'{server} {refuses} requests for "{self._name}" ({failure}). '
            f"{remedy(failure, body, self._terms)}{saved}"
        )


class _CutDetector:
    """Finds prompts that a server has shortened to fit its context without saying so.

    Such a prompt is counted as the same number of tokens when it is made longer. That takes a
    request, so a prompt is tested only if it has more tokens, or more bytes for each token, than
    any that was found whole: a server keeps either all that fits, or a fixed part of it.
    """

    def __init__(self) -> None:
        self._most_tokens = self._most_bytes_per_token = 0.0

    def check(self, send: _Send, prompt: Conversation, tokens: int) -> Failure | None:
        """Return a failure if the prompt, which was counted as `tokens`, was or may be cut."""
        size = len("".join(prompt).encode(errors="replace"))
        if not tokens or (tokens < _ALWAYS_FITS_TOKENS and size < _ALWAYS_FITS_BYTES):
            return None
        if tokens < self._most_tokens and size / tokens <= self._most_bytes_per_token:
            return None
        longer = send((prompt[0] + _FILLER * (1 + tokens // 30), *prompt[1:]))
        if isinstance(longer, Failure):  # A server that rejects long prompts does not cut them.
            return None if longer.kind is Kind.REJECTED else longer
        if _prompt_tokens(longer) != tokens:
            self._most_tokens = max(self._most_tokens, _prompt_tokens(longer))
            self._most_bytes_per_token = max(self._most_bytes_per_token, size / tokens)
            return None
        if _prompt_tokens(send((HARMLESS_TEXT,))) == tokens:  # This server does not really count.
            self._most_tokens = self._most_bytes_per_token = math.inf
            return None
        return Failure(Kind.REJECTED, f"the server cut the prompt to {tokens:,} tokens")


def _prompt_tokens(outcome: Reply | Failure) -> int:
    return outcome.tokens[0] if isinstance(outcome, Reply) and outcome.tokens else 0
