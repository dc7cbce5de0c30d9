"""Multiple choice: every item has options of its own, and is answered with one's letter."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from string import ascii_uppercase
from typing import ClassVar, Literal, Self

from dialectgap.errors import InputError, quoted
from dialectgap.storage.text import clean
from dialectgap.tasks.example import Texts, field_names
from dialectgap.tasks.label import label_key
from dialectgap.tasks.task import NO_GOLD, NO_PROMPT_DEFAULTS, Gold, GoldTable, PromptDefaults, Task

LETTERS = tuple(ascii_uppercase)

GoldForm = Literal["letter", "text", "from-0", "from-1"]
_FORMS: dict[GoldForm, str] = {
    "letter": "a letter",
    "text": "the option's text",
    "from-0": "an index from 0",
    "from-1": "an index from 1",
}


@dataclass(frozen=True)
class ChoiceTask(Task):
    """The names of an item's texts before its options, and the most options that an item has.

    The options are an item's last texts, so that whatever translates, aligns or stores texts
    treats them alike. An item with fewer options has empty texts at the end.
    """

    kind: ClassVar[str] = "choice"
    run_format: ClassVar[int] = 2
    own_keys: ClassVar[tuple[str, ...]] = ("gold",)
    has_options: ClassVar[bool] = True

    questions: tuple[str, ...]
    options: int
    asking: PromptDefaults = NO_PROMPT_DEFAULTS

    @property
    def labels(self) -> tuple[str, ...]:
        """The options' letters."""
        return LETTERS[: self.options]

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of all of an item's texts, ending in `option_a`, `option_b` and so on."""
        return (*self.questions, *(f"option_{letter.lower()}" for letter in self.labels))

    def options_of(self, texts: Texts) -> dict[str, str]:
        options = zip(self.labels, texts[len(self.questions) :], strict=True)
        return {letter: option for letter, option in options if option}

    @classmethod
    def from_tables(cls, standard: GoldTable, variants: Sequence[GoldTable]) -> Self:
        tables = standard, *variants
        most = max(len(texts) - len(table.columns) for table in tables for texts in table.texts)
        return cls(field_names(standard.columns), min(max(most, 2), len(LETTERS)))

    def read_golds(self, table: GoldTable, standard: GoldTable) -> list[Gold]:
        form = table.keys.get("gold") or self._gold_form(table, standard)

        def gold(cell: str, letter: str | None) -> Gold:
            if letter or cell == NO_GOLD:
                return Gold((letter,) if letter else ())
            answer = f"the answer {quoted(label_key(cell))}"
            return Gold(problem=f"{answer}, read as {_FORMS[form]}, names no option.")

        return list(map(gold, table.cells, self._gold_letters(table, form)))

    def _gold_form(self, table: GoldTable, standard: GoldTable) -> GoldForm:
        """Return the form in which most cells name an option, or the standard table's on a tie."""
        read = {form: self._gold_letters(table, form) for form in _FORMS}
        failures = {form: letters.count(None) for form, letters in read.items()}
        # One stray 0 or 4 must not decide where every other index starts.
        slack = min(failures.values()) + len(table.cells) // 50
        best = sorted((form for form in read if failures[form] <= slack), key=failures.__getitem__)
        if table is not standard and (usual := self._gold_form(standard, standard)) in best:
            return usual
        for rival in best[1:]:
            if any(a and b and a != b for a, b in zip(read[best[0]], read[rival], strict=True)):
                raise InputError(
                    f"{table.file}: the right answer could be {_FORMS[best[0]]} or "
                    f"{_FORMS[rival]}. Say which, with --gold {best[0]} or --gold {rival}, or as "
                    f'gold = "{best[0]}" in a benchmark file.'
                )
        return best[0]

    def _gold_letters(self, table: GoldTable, form: GoldForm) -> list[str | None]:
        by_index = {str(n): letter for n, letter in enumerate(LETTERS, form == "from-1")}

        def letter_of(cell: str, texts: Texts, standard_texts: Texts) -> str | None:
            if form == "text":  # A variant may keep the answer in the standard's words.
                return self.by_text(cell, texts) or self.by_text(cell, standard_texts)
            letter = (self.by_name if form == "letter" else by_index.get)(label_key(cell))
            return letter if letter in self.options_of(texts) else None

        return list(map(letter_of, table.cells, table.texts, table.standard_texts))

    def benchmark_keys(self) -> dict[str, object]:
        return {"task": self.kind, "gold": "letter"}

    def description(self) -> str:
        return "was asked to choose the right option for each question"

    def default_template(self, *, in_json: bool) -> str:
        return (
            "Choose the best option. Reply with its letter and nothing else."
            f"{self._tag_request(in_json)}\n\n{self._shown_texts()}{{choices}}\nAnswer:"
        )

    def read_given(self, given: object, texts: Texts) -> str | None:
        """Return the letter for a letter, an option's text, or a whole number that indexes them."""
        options, raw = self.options_of(texts), str(given)
        if isinstance(given, Integral) and not isinstance(given, bool):
            if int(given) not in range(len(options)):
                raise InputError(
                    f"For {quoted(texts[0])}, the answer {given} names no option. A whole number "
                    "is an index into the options, from 0. Return an option's text as a string."
                )
            return list(options)[int(given)]
        letter, by_text = self.by_name(raw), self.by_text(raw, texts)
        if letter not in options or (raw.islower() and raw in options.values()):
            return by_text
        if raw in options.values() and by_text != letter:
            raise InputError(
                f"For {quoted(texts[0])}, the answer {quoted(raw)} is the letter of one option and "
                f"the text of another. Write letters in brackets, as ({letter})."
            )
        return letter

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
        letters = f"{self.labels[0]} to {self.labels[-1]}"
        return f"the answer {quoted(raw)} is neither an option's letter ({letters}) nor its text."
