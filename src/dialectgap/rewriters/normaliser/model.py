"""What a normaliser has learned. All words are folded, and phrases are words joined by spaces."""

from dataclasses import dataclass

FORMAT = 1

Counts = dict[str, dict[str, int]]
Rules = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Dialect:
    """What was learned about one dialect."""

    phrases: Counts
    """How often each phrase stood for each standard phrase, or for none, which is written ""."""
    rules: Rules
    """For letters of the dialect, the standard letters behind them and log P(dialect|standard)."""
    sure_rules: dict[str, str]
    """The letters that stand for the same standard letters in nearly every word."""
    sharing: dict[str, float]
    """How much each dialect's counts weigh for this one, from 0 to 1."""


@dataclass(frozen=True)
class Model:
    """The dialects, and the standard language that they are rewritten in."""

    format: int
    dialects: dict[str, Dialect]
    bigrams: Counts
    """How often each standard word was followed by each other. "" is any other token."""
    paired_words: dict[str, int]
    """How often each standard word occurred in the pairs, without further standard text."""
    capitalised: list[str]
    """The standard words that take a capital inside a sentence and differ in some dialect."""
    names: list[str]
    """The other standard words that take a capital inside a sentence."""

    def cased(self, words: str) -> str:
        """Return a phrase with the capitals that it has inside a standard sentence."""
        return " ".join(w.capitalize() if w in self.capitalised else w for w in words.split())
