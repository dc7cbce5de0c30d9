"""What to tell users about a server: the remedy for a failure, and which texts it refused."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dialectgap.backends.responses import Failure, Kind
from dialectgap.errors import InputError, counted

_LIMITS = ("max_tokens", "max_completion_tokens")
_ABOUT_LENGTH = re.compile("context|tokens|too (long|large)", re.IGNORECASE)


@dataclass(frozen=True)
class Terms:
    """What the caller's users know the settings as. Messages use these names."""

    server: str = "The server"
    model: str = "--model"
    url: str = "--base-url"
    key: str = "--api-key-env"
    tokens: str = "--max-new-tokens"
    footnote: str = ""
    """Follows a sentence that names --request-option."""
    gentler: str = (
        ", perhaps with a lower --concurrency or a higher --retries or --timeout. If the model "
        "writes without end, set --max-new-tokens"
    )


TRANSLATOR = Terms(
    server="The translating server",
    model="the engine's name",
    url="its base URL",
    key="--api-key-env (in evaluate, --translate-api-key-env)",
    tokens="--max-new-tokens (in evaluate, --translate-max-new-tokens)",
    footnote=" In evaluate, the flag is --translate-request-option.",
    gentler="",
)


def remedy(failure: Failure, body: Mapping[str, Any], terms: Terms) -> str:
    """Return what to change when a server rejects every request like this one."""
    if failure.status == 402:
        return "Add credit to the account, or raise its limit, and repeat the command."
    if failure.status in (401, 403):
        return f"Check the key, its credit and its rights. {terms.key} names its variable."
    if failure.status == 404:
        check = f"Check {terms.model}, and {terms.url}, which usually ends in /v1."
        if "prompt" in body:
            return f"{check} If the server has no /completions, pass --chat-template."
        return check
    if failure.status is None and failure.kind is Kind.SETTING:
        return "Pass --chat-template, or use a server that takes plain text, such as vLLM."
    sent = [name for name in body if name not in ("model", "messages", "prompt")]
    named = [name for name in sent if failure.mentions(name)]
    if "response_format" in named:
        return "If the server has no structured output, pass --answer generate."
    if others := [name for name in named if name not in _LIMITS]:
        drop = " ".join(f"--request-option {name}=null" for name in others)
        return f"To leave out {' and '.join(others)}, pass {drop}.{terms.footnote}"
    if named:
        return (
            f"Change {terms.tokens}: a model that reasons may need thousands, and the prompt and "
            f"the reply must fit its context. If the server has another name for the limit, pass "
            f"--request-option {named[0]}=null --request-option NAME=N.{terms.footnote}"
        )
    if _ABOUT_LENGTH.search(failure.message):
        return f"Shorten the prompt, change {terms.tokens}, or give the model a longer context."
    return (
        f"Check {terms.model}, {terms.url}, the prompt and the account's credit. The request also "
        f"had {', '.join(sent) or 'nothing'}; --request-option KEY=null leaves a parameter out."
        f"{terms.footnote}"
    )


def some_refused(reasons: Sequence[str], terms: Terms) -> str:
    """Return the warning for prompts that a server refused while it answered others."""
    [(commonest, _)] = Counter(reasons).most_common(1)
    warning = (
        f"{terms.server} refused {counted(len(reasons), 'request')} every time, while it answered "
        f"others ({commonest})."
    )
    if any(map(_ABOUT_LENGTH.search, reasons)):
        return f"{warning} A longer context, or another {terms.tokens}, may avoid that."
    return warning


def every_item_refused(reason: str, terms: Terms) -> InputError:
    """Return the error for a server that answers a test request, but none of the items."""
    return InputError(
        f"{terms.server} refused every item ({reason}), so no refusal is recorded. The texts may "
        f"all be filtered or too long for the model, or {terms.tokens} may not suit it."
    )
