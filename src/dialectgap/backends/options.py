"""The options that every user of a back end shares: a system, a translator or a training."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from pydantic.dataclasses import dataclass

from dialectgap.options import CONFIG, Flag, Options

TIMEOUT_SECONDS, RETRIES = 120, 5
Dtype = Literal["float32", "bfloat16", "float16"]
Revision = Annotated[str | None, Flag("REF", "A branch, tag or commit on the Hub.")]
AllowPickle = Annotated[
    bool, Flag(None, "Load pickled weights, which can run code.", affects_answers=False)
]


def _request_options(given: Any) -> tuple[str, ...] | None:
    """Return request options as sorted `KEY=JSON` texts, so that equal ones hash equally."""
    if not isinstance(given, Mapping):
        listed = given if isinstance(given, list | tuple) else [] if given is None else [given]
        given = dict(map(_key_and_value, listed))
    for key, value in given.items():
        if key in ("messages", "prompt") or (key == "stream" and value):
            raise ValueError(f'"{key}" cannot be changed')
        if not (isinstance(key, str) and re.fullmatch(r"[\w.-]+", key)):
            raise ValueError("write KEY=JSON, such as temperature=null")
        if re.search(r"(?i)api.?key|authorization|bearer ", f"{key} {value}"):
            raise ValueError("it is stored with the results, so give a key with --api-key-env")
    compact = json.JSONEncoder(sort_keys=True, allow_nan=False, separators=(",", ":"))
    try:
        return tuple(f"{key}={compact.encode(given[key])}" for key in sorted(given)) or None
    except (TypeError, ValueError):
        raise ValueError("each value must be JSON") from None


def _key_and_value(option: object) -> tuple[str, Any]:
    key, _, value = str(option).partition("=")
    try:
        return key.strip(), json.loads(value)
    except ValueError:
        # The option is not repeated, since it may hold a secret.
        raise ValueError(
            "write KEY=JSON, such as temperature=null, top_p=0.9 or 'reasoning_effort=\"low\"'"
        ) from None


@dataclass(frozen=True, kw_only=True, config=CONFIG)
class Backend(Options):
    """Where a model runs: from a checkpoint on this machine, or behind a server."""

    revision: Revision = None
    allow_pickle: AllowPickle = False
    device: Annotated[
        str | None,
        BeforeValidator(lambda name: f"cuda:{name}" if isinstance(name, int) else name),
        Flag("NAME", "cpu, cuda, cuda:N or mps.", affects_answers=False),
    ] = None
    base_url: Annotated[str | None, Flag("URL", "An OpenAI-compatible server.")] = None
    api_key_env: Annotated[
        str | None,
        Flag("NAME", "The environment variable with the server's key.", affects_answers=False),
    ] = None
    concurrency: Annotated[
        int, Field(ge=1), Flag("N", "Requests at a time.", affects_answers=False)
    ] = 8
    request_options: Annotated[
        Sequence[str] | Mapping[str, Any] | None,
        BeforeValidator(_request_options),
        Flag(
            "KEY=JSON",
            "Set a parameter of each request to the server; null drops it. Repeatable.",
            "--request-option",
            list[str],
        ),
    ] = None

    def request_parameters(self) -> dict[str, Any]:
        """Return the value of each request option. None drops its parameter."""
        return dict(map(_key_and_value, self.request_options or ()))
