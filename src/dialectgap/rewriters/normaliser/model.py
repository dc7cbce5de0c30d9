"""What a normaliser has learned: the contents of normaliser.json.

Words are folded, and a phrase is words joined by spaces, as `tokens` defines them.
"""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, PositiveInt

FORMAT = 1

Counts = dict[str, dict[str, PositiveInt]]
Rules = dict[str, dict[str, Annotated[float, Field(le=0, ge=-100)]]]
"""For letters of a dialect, the standard letters behind them, with log P(dialect | standard)."""


@dataclass(frozen=True)
class Dialect:
    """What was learned about one dialect."""

    phrases: Counts
    """How often each phrase stood for each standard phrase, or for no clear one, written ""."""
    rules: Rules
    regular_rules: Rules
    """The rules that hold so often that they may spell a standard word that was never seen."""
    sharing: dict[str, Annotated[float, Field(ge=0, le=1)]]
    """How much each dialect's counts weigh for this one."""


@dataclass(frozen=True)
class Model:
    """The dialects, and the standard language that they are rewritten in."""

    format: int
    dialects: dict[str, Dialect]
    bigrams: Counts
    """How often each standard word was followed by each other. "0" is a number, "" a sign."""
    paired_words: dict[str, PositiveInt]
    """How often each standard word occurred in the pairs, without further standard text."""
    capitals: dict[str, str]
    """How a standard word is written inside a sentence, if that is mostly with a capital."""

    def __post_init__(self) -> None:
        names = self.dialects.keys()
        if not names or any(one.sharing.keys() != names for one in self.dialects.values()):
            raise ValueError("Each dialect must have a weight for every dialect.")

    def cased(self, words: str) -> str:
        """Return a phrase with the capitals that it has inside a standard sentence."""
        return " ".join(self.capitals.get(word, word) for word in words.split())
