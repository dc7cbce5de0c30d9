"""The options that every user of a back end shares: a system, a translator or a training."""

from typing import Annotated, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from dialectgap.options import CONFIG, Flag, Options

TIMEOUT_SECONDS, RETRIES = 120, 5
Dtype = Literal["float32", "bfloat16", "float16"]
Revision = Annotated[str | None, Flag("REF", "A branch, tag or commit on the Hub.")]
AllowPickle = Annotated[
    bool, Flag(None, "Load pickled weights, which can run code.", affects_answers=False)
]


@dataclass(frozen=True, kw_only=True, config=CONFIG)
class Backend(Options):
    """Where a model runs: from a checkpoint on this machine, or behind a server."""

    revision: Revision = None
    allow_pickle: AllowPickle = False
    device: Annotated[
        str | None, Flag("NAME", "cpu, cuda, cuda:N or mps.", affects_answers=False)
    ] = None
    base_url: Annotated[str | None, Flag("URL", "An OpenAI-compatible server.")] = None
    api_key_env: Annotated[
        str | None,
        Flag("NAME", "The environment variable with the server's key.", affects_answers=False),
    ] = None
    concurrency: Annotated[
        int, Field(ge=1), Flag("N", "Requests at a time.", affects_answers=False)
    ] = 8
