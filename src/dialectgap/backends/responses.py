"""Read a server's response as a reply or as a failure, in the shapes that providers use."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from dialectgap.backends.decoding import Reply
from dialectgap.errors import printable, quoted

_TEMPORARY = (408, 409, 424, 425, 429, 498, 499)
_ABOUT_THE_ACCOUNT_OR_URL = (401, 402, 404, 405, 407, 410)
_MESSAGE_KEYS = ("error", "loc", "message", "msg", "detail", "metadata", "raw")
_FILTERED = re.compile("content.?(filter|policy)|prohibited|refusal|safety|guardrail|sensitive")
_TOO_LONG = re.compile("maximum context|context.length.exceeded|exceeds the (available )?context")
NO_CREDIT = re.compile(
    "insufficient.(credit|balance|fund|quota)|credit balance is|can only afford|"
    "(billing|spending|spend|key|budget).(hard.)?(limit|exceeded)",
    re.IGNORECASE,
)
_BROKEN_OFF = re.compile("error|abort|insufficient")
_OUT_OF_TOKENS = ("length", "model_length", "max_tokens")
_FINISHED = ("", "stop", "stop_sequence", "eos", "eos_token", "end_turn", *_OUT_OF_TOKENS)


class Kind(Enum):
    """What one failed response says about its cause."""

    TEMPORARY = auto()
    """The same request may pass later."""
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
    unsupported: str | None = None
    """A parameter that the server says, in OpenAI's format, that it does not take."""

    def __str__(self) -> str:
        return f"{self.summary}: {quoted(self.message, 300)}" if self.message else self.summary


@dataclass(frozen=True)
class Success:
    """A reply, and the program that served it where that shows."""

    reply: Reply
    software: str | None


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
    timings: Any = None

    @property
    def software(self) -> str | None:
        if self.system_fingerprint == "fp_ollama":
            return "Ollama"
        return "llama.cpp" if self.timings else None


def read_response(status: int, content: bytes) -> Success | Failure:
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
    reply = Reply(
        choice.written,
        out_of_tokens=(choice.finish_reason or "").lower() in _OUT_OF_TOKENS,
        tokens=(usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else None,
        served_model=printable(completion.model or "") or None,
    )
    return Success(reply, completion.software)


def _unfinished(choice: _Choice) -> Failure | None:
    reason = (choice.finish_reason or "").lower()
    stopped = "the reply was stopped", choice.finish_reason or ""
    if choice.error or not (reason or {"message", "text"} & choice.model_fields_set):
        return _error(choice.error)
    if _BROKEN_OFF.search(reason):
        return Failure(Kind.TEMPORARY, *stopped)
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
    message = " ".join(dict.fromkeys(_texts(body, _MESSAGE_KEYS)))
    if param and param not in message:
        message = f"{param}: {message}"
    if status:
        summary = f"HTTP {status}"
    elif re.fullmatch("[45][0-9][0-9]", code):
        summary, status = f"error {code}", int(code)
    else:
        summary = "an error" if error and message else "its reply is not a completion in JSON"
    # Some servers report a filter or a long prompt with status 200 or 500, as if it might pass.
    if status in (None, 500) and (blame := _blame_on_the_prompt(body)):
        return Failure(Kind.REJECTED, summary, message or blame, status)
    if status is None:
        lasting = "invalid_request" in f"{code} {fields.get('type')}".lower()
        return Failure(Kind.REJECTED if lasting else Kind.TEMPORARY, summary, message)
    if body and not message:
        message = json.dumps(body, ensure_ascii=False)
    unsupported = param if code.startswith("unsupported") else None
    return Failure(_kind(status, message), summary, message, status, unsupported)


def _kind(status: int, message: str) -> Kind:
    if status >= 500 or status in _TEMPORARY:
        return Kind.TEMPORARY
    if status < 400 or status in _ABOUT_THE_ACCOUNT_OR_URL or NO_CREDIT.search(message):
        return Kind.SETTING
    return Kind.REJECTED


def _blame_on_the_prompt(body: object) -> str | None:
    """Return a text from anywhere in a JSON body that names a filter or the context's length."""
    for text in () if isinstance(body, str) else _texts(body):
        if _FILTERED.search(text.lower()) or _TOO_LONG.search(text.lower()):
            return text
    return None


def _texts(value: object, keys: Sequence[str] = ()) -> Iterator[str]:
    """Yield the strings in a JSON value, at any depth: those under `keys`, if any are given."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts([value.get(key) for key in keys or value], keys)
    elif isinstance(value, list):
        for part in value:
            yield from _texts(part, keys)
