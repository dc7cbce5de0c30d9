"""What a run stores. These records are the run format, described in docs/reference.md."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import Field

from dialectgap.storage.files import digest
from dialectgap.tasks.example import Item, Texts
from dialectgap.tasks.kinds import NEWEST_RUN_FORMAT, StoredTask
from dialectgap.tasks.task import Task

LLM_FORMAT = 4
"""The first format with `second_reply`, and with the reply reader's version in the identity."""
FORMAT = max(LLM_FORMAT, NEWEST_RUN_FORMAT)
MODEL_KEYS = {"model", "revision", "weights", "server", "query", "function"}
MODEL_KEYS |= {"normaliser", "translate", "to"}
"""The parts of a system's identity that do not depend on the task."""


@dataclass(frozen=True, slots=True)
class Prediction:
    """A system's answer for one item. A request that failed has no such record."""

    texts: Texts
    label: str | None
    """None where the system replied without a label: unanswered, and counted as wrong.
    In an imported run, it is the item's score."""
    probabilities: Mapping[str, float] | None = None
    reply: str | None = None
    second_reply: str | None = None
    """The reply to the second question, if the first reply was unclear."""
    truncated: bool = False
    """The input was cut to fit the model."""
    unreadable: bool = False
    """The tokenizer turned some of the input into its unknown token."""
    out_of_tokens: bool = False
    """The reply stopped at the token limit."""
    refused: str | None = None
    """Why a server will never answer this item, such as its content filter. It is unanswered."""
    tokens: tuple[int, int] | None = None
    """The prompt's and the reply's tokens, as a server counted them."""
    served_model: str | None = None
    """The model that answered, if a server named it."""
    left_out: str | None = None
    """The parameters that the request lacked because the server rejects them, joined by commas."""
    occurrence: int = 0
    sitting: int = 0
    """The position in `Manifest.sittings` of the attempt that computed it. The run sets this."""

    @classmethod
    def of(cls, item: Item, label: str | None, **details: Any) -> Self:
        """Return the prediction for an item."""
        return cls(item.texts, label, occurrence=item.occurrence, **details)

    @property
    def item(self) -> Item:
        """The item that this answers."""
        return Item(self.texts, self.occurrence)


@dataclass(frozen=True)
class SystemCard:
    """Which system a run belongs to."""

    name: str
    """A short name for people."""
    identity: Mapping[str, Any]
    """Everything that affects the answers, as JSON values. It is the run's cache key."""
    recipe: Mapping[str, Any] | None = None
    """The options that open this system again, if there are any. They hold no secret."""

    @property
    def is_function(self) -> bool:
        """Whether it is a Python function or object, of which only the name and code are known."""
        return "function" in self.identity

    def differences(self, other: "SystemCard") -> list[str]:
        """Return the keys in which two identities differ. There are none for the same system."""
        ours, theirs = self.identity, other.identity
        # Hashed, so that a tuple equals the list that it becomes in JSON.
        return [
            key for key in {**ours, **theirs} if digest(ours.get(key)) != digest(theirs.get(key))
        ]


@dataclass(frozen=True)
class Attempt:
    """One call that computed predictions, and the settings that are not part of the identity."""

    started: str
    version: str
    settings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """The table of contents of a run folder."""

    format: int = 1
    system: SystemCard
    task: StoredTask
    benchmarks: Mapping[str, str] = field(default_factory=dict)
    """Each benchmark's file, by its name."""
    sittings: tuple[Attempt, ...] = ()
    scorings: tuple[str, ...] = ()
    """The `scoring_key` of each result that another way of scoring has replaced."""
    read_only: Annotated[bool, Field(exclude=True)] = False
    """Whether its answers were made in a way that is no longer used, so that none may be added."""

    @classmethod
    def of(cls, system: SystemCard, task: Task) -> Self:
        """Return the manifest of a new run, in the oldest format that can hold it."""
        is_llm = "prompt" in system.identity
        needed = max(task.run_format, LLM_FORMAT) if is_llm else task.run_format
        return cls(format=needed, system=system, task=task)
