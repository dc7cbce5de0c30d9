"""Read a server's response as a reply or as a failure, in the shapes that providers use."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from dialectgap.backends.decoding import Reply
from dialectgap.errors import printable, quoted

_BUSY = (408, 409, 424, 425, 429, 498, 499, 503, 529)
_ABOUT_THE_ACCOUNT_OR_URL = (401, 402, 404, 405, 407, 410)
_MESSAGE_KEYS = ("error", "loc", "message", "msg", "detail", "metadata", "raw")
_FILTERED = re.compile("content.?(filter|policy)|prohibited|refusal|safety|guardrail|sensitive")
_NO_CREDIT = re.compile(
    "insufficient.(credit|balance|fund|quota)|credit balance is|can only afford|"
    "(billing|spending|spend|budget).(hard.)?(limit|exceeded)",
    re.IGNORECASE,
)
_BROKEN_OFF = re.compile("error|abort|insufficient")
_OUT_OF_TOKENS = ("length", "model_length", "max_tokens")
_FINISHED = ("", "stop", "stop_sequence", "eos", "eos_token", "end_turn", *_OUT_OF_TOKENS)


class Kind(Enum):
    """What one failed response says about its cause."""

    UNAVAILABLE = auto()
    """The server is busy or out of reach, whatever the prompt. The same request may pass later."""
    SERVER_ERROR = auto()
    """The server broke down on this request. That may pass, or this prompt may always cause it."""
    SETTING = auto()
    """The key, the credit, the URL or the model's name is at fault, and never the prompt."""
    REJECTED = auto()
    """Either this prompt is at fault or every request is. Only other requests can tell."""


@dataclass(frozen=True)
class Failure:
    """A request that got no reply."""

    kind: Kind
    summary: str
    message: str = ""
    """The server's own words."""
    status: int | None = None

    def __str__(self) -> str:
        return f"{self.summary}: {quoted(self.message, 300)}" if self.message else self.summary

    @property
    def may_pass(self) -> bool:
        """Whether the same request is worth sending again."""
        return self.kind in (Kind.UNAVAILABLE, Kind.SERVER_ERROR)

    def mentions(self, parameter: str) -> bool:
        """Tell whether the message names a parameter, as `top_k`, `top-k` or `topK`."""
        pattern = "[ _-]?".join(map(re.escape, parameter.split("_")))
        return bool(re.search(rf"(?<![a-z]){pattern}(?![a-z])", self.message, re.IGNORECASE))


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    text: str | None = None
    finish_reason: str | None = None
    error: Any = None

    @property
    def written(self) -> str:
        parts = (self.message.content if self.message else self.text) or ""
        return parts if isinstance(parts, str) else "".join(part.text for part in parts)


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    model: str | None = None
    system_fingerprint: Any = None


def read_response(status: int, content: bytes, *, chat: bool = True) -> Reply | Failure:
    """Return what a response means. A failure's message may still hold a secret."""
    text = content.decode("utf-8-sig", "surrogateescape")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = text
    if status >= 300:
        return _error(body, status)
    try:
        completion = _Completion.model_validate(body)
    except ValidationError:
        return _error(body)
    choice, usage = completion.choices[0], completion.usage
    if unfinished := _unfinished(choice):
        return unfinished
    if completion.system_fingerprint == "fp_ollama" and not chat:
        return Failure(Kind.SETTING, "Ollama adds the chat template even on /completions")
    return Reply(
        choice.written,
        out_of_tokens=(choice.finish_reason or "").lower() in _OUT_OF_TOKENS,
        tokens=(usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else None,
        served_model=printable(completion.model or "") or None,
    )


def _unfinished(choice: _Choice) -> Failure | None:
    reason = (choice.finish_reason or "").lower()
    stopped = "the reply was stopped", choice.finish_reason or ""
    if choice.error or not (reason or {"message", "text"} & choice.model_fields_set):
        return _error(choice.error)
    if _BROKEN_OFF.search(reason):
        return Failure(Kind.SERVER_ERROR, *stopped)
    # Filters have many names, but they all give no text for an unusual reason.
    if _FILTERED.search(reason) or not (choice.written or reason in _FINISHED):
        return Failure(Kind.REJECTED, *stopped)
    if choice.message and choice.message.refusal and not choice.written:
        return Failure(Kind.REJECTED, "the model declined", choice.message.refusal)
    if re.search("[\ud800-\udfff]", choice.written):
        return Failure(Kind.REJECTED, "the reply is not valid Unicode")
    return None


def _error(body: Any, status: int | None = None) -> Failure:
    """Return the failure in a body. Without an HTTP status, the body may state one."""
    first = body[0] if isinstance(body, list) and body else body
    error = first.get("error", first) if isinstance(first, dict) else None
    fields = error if isinstance(error, dict) else {}
    code = str(fields.get("code"))
    param = fields["param"] if isinstance(fields.get("param"), str) else None
    message = " ".join(dict.fromkeys(_messages(body)))
    if param and param not in message:
        message = f"{param}: {message}"
    if status:
        summary = f"HTTP {status}"
    elif re.fullmatch("[45][0-9][0-9]", code):
        summary, status = f"error {code}", int(code)
    else:
        summary = "an error" if error and message else "its reply is not a completion in JSON"
    if body and not message:
        message = json.dumps(body, ensure_ascii=False)
    cause = f"{code} {fields.get('type')} {message}"
    if _NO_CREDIT.search(cause):  # Providers send this with any status, even that of a rate limit.
        status = HTTPStatus.PAYMENT_REQUIRED
    return Failure(_kind(status, cause), summary, message, status)


def _kind(status: int | None, cause: str) -> Kind:
    if status is None:
        return Kind.REJECTED if "invalid_request" in cause.lower() else Kind.SERVER_ERROR
    if status in _BUSY:
        return Kind.UNAVAILABLE
    if status >= 500:
        return Kind.SERVER_ERROR
    return Kind.SETTING if status < 400 or status in _ABOUT_THE_ACCOUNT_OR_URL else Kind.REJECTED


def _messages(value: object) -> Iterator[str]:
    """Yield the messages in an error's JSON, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _messages([value.get(key) for key in _MESSAGE_KEYS])
    elif isinstance(value, list):
        for part in value:
            yield from _messages(part)
