"""What a run stores. The fields of these records are the run format, described in docs/runs.md."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dialectgap.data.benchmark import Task, Texts

FORMAT = 1

Key = tuple[Texts, int]
"""What a prediction is stored under: the texts that the model saw, and their occurrence."""


@dataclass(frozen=True, slots=True)
class Prediction:
    """A system's answer for one item. A request that failed has no such record."""

    texts: Texts
    label: str | None
    """None where the system replied without a label: unanswered, and counted as wrong."""
    probabilities: Mapping[str, float] | None = None
    reply: str | None = None
    truncated: bool = False
    """The input was cut to fit the model."""
    unreadable: bool = False
    """The tokenizer turned some of the input into its unknown token."""
    out_of_tokens: bool = False
    """The reply stopped at the token limit."""
    tokens: tuple[int, int] | None = None
    """The prompt's and the reply's tokens, as a server counted them."""
    occurrence: int = 0
    sitting: int = 0
    """The position in `Manifest.sittings` of the call that computed it. The run sets this."""


@dataclass(frozen=True)
class SystemCard:
    """Which system a run belongs to."""

    name: str
    """A short name for people."""
    identity: Mapping[str, Any]
    """JSON values for all that decides the answers. Runs with equal identities are one system's."""
    recipe: Mapping[str, Any] | None = None
    """The options that open this system again, where options can. Never a secret."""


@dataclass(frozen=True)
class Sitting:
    """One call that computed predictions, with the settings that do not decide the answers."""

    started: str
    version: str
    settings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """The table of contents of a run folder."""

    format: int = FORMAT
    system: SystemCard
    task: Task
    benchmarks: Mapping[str, str] = field(default_factory=dict)
    """Each benchmark's file, by its name."""
    sittings: tuple[Sitting, ...] = ()
