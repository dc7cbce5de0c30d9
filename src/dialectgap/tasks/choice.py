"""Multiple choice: every item has options of its own, and is answered with one's letter."""

import re
from dataclasses import dataclass
from string import ascii_uppercase
from typing import ClassVar

from dialectgap.errors import quoted
from dialectgap.storage.text import clean
from dialectgap.tasks.asking import USUAL_ASKING, Asking
from dialectgap.tasks.example import Example, Texts
from dialectgap.tasks.label import label_key

LETTERS = tuple(ascii_uppercase)


@dataclass(frozen=True)
class ChoiceTask:
    """The names of an item's texts before its options, and the most options that an item has.

    The options are an item's last texts, so that whatever translates, aligns or stores texts
    treats them alike. An item with fewer options has empty texts at the end.
    """

    kind: ClassVar[str] = "choice"
    convention: ClassVar[None] = None

    questions: tuple[str, ...]
    options: int
    asking: Asking = USUAL_ASKING

    @property
    def labels(self) -> tuple[str, ...]:
        """The options' letters."""
        return LETTERS[: self.options]

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of all of an item's texts, ending in `option_a`, `option_b` and so on."""
        return (*self.questions, *(f"option_{letter.lower()}" for letter in self.labels))

    def score(self, example: Example, answer: str | None) -> float:
        """Return 1 for the gold option's letter, and 0 for any other answer or none."""
        return float(answer == example.label)

    def options_of(self, texts: Texts) -> dict[str, str]:
        """Return an item's options by their letters."""
        options = zip(self.labels, texts[len(self.questions) :], strict=True)
        return {letter: option for letter, option in options if option}

    def by_name(self, raw: str) -> str | None:
        """Return the letter that is written as `b`, `B.` or `(B)`, or None."""
        letter = re.sub(r"^[(\[]?(.)[)\].]?$", r"\1", clean(raw)).upper()
        return letter if letter in self.labels else None

    def by_text(self, raw: str, texts: Texts) -> str | None:
        """Return the letter of the first option with this text, or None."""
        options = self.options_of(texts).items()
        # Options may differ in case alone, as in a question on spelling.
        same = (n for key in (clean, label_key) for n, text in options if key(text) == key(raw))
        return next(same, None)

    def unknown_label(self, raw: str) -> str:
        """Return the message for an answer that names no option."""
        letters = f"{self.labels[0]} to {self.labels[-1]}"
        return f"the answer {quoted(raw)} is neither an option's letter ({letters}) nor its text."
