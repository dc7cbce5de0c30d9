"""Open answers: a number or a short text, compared with one or several gold answers."""

import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from numbers import Number
from typing import ClassVar, Self

from dialectgap.errors import InputError, quoted
from dialectgap.storage.cells import listed_in, structure_in
from dialectgap.tasks.example import Example, Texts, field_names
from dialectgap.tasks.matching import Match, similarity, stored_form
from dialectgap.tasks.metric import MeanScore, Metric
from dialectgap.tasks.numbers import DecimalMark
from dialectgap.tasks.replies.stated import answer_in_tag, open_answer_stated
from dialectgap.tasks.task import (
    NO_GOLD,
    NO_PROMPT_DEFAULTS,
    Gold,
    GoldTable,
    OpenTask,
    PromptDefaults,
)

_UNANSWERABLE = (
    "it has no gold answer. If the question cannot be answered, write the reply that is right "
    'for it, such as "unanswerable", and ask for that reply in the prompt.'
)


@dataclass(frozen=True)
class AnswerTask(OpenTask):
    """The names of an item's texts, and how an answer is compared with a gold one."""

    kind: ClassVar[str] = "answer"
    run_format: ClassVar[int] = 2
    own_keys: ClassVar[tuple[str, ...]] = ("match", "decimal")
    has_open_answers: ClassVar[bool] = True

    fields: tuple[str, ...]
    match: Match
    decimal: DecimalMark = "."
    asking: PromptDefaults = NO_PROMPT_DEFAULTS
    decimal_known: bool = field(default=True, compare=False)
    """Whether the benchmark shows its decimal mark. If not, the answer `1.200` is unclear."""

    @classmethod
    def from_tables(cls, standard: GoldTable, variants: Sequence[GoldTable]) -> Self:
        rows = []
        for cell in standard.cells:
            with suppress(InputError):  # `read_golds` reports it, with its row.
                if cell != NO_GOLD and (golds := gold_answers(cell)):
                    rows.append(golds)
        # Having a digit is enough, so that "401 kg" is refused, and not compared as a text.
        numeric = sum(all(map(_has_digit, golds)) for golds in rows)
        match = standard.keys.get("match", "number" if 3 * numeric > len(rows) else "exact")
        known = match != "number" or _shows_decimal_mark(standard, [*chain(*rows)])
        decimal = standard.keys.get("decimal", ".")
        return cls(field_names(standard.columns), match, decimal, decimal_known=known)

    def read_golds(self, table: GoldTable, standard: GoldTable) -> list[Gold]:
        return [Gold() if cell == NO_GOLD else self._gold(cell) for cell in table.cells]

    def _gold(self, cell: str) -> Gold:
        try:
            golds = {gold: self.by_name(gold) for gold in gold_answers(cell)}
        except InputError as error:
            return Gold(problem=f"the answer {error}")
        if not golds:
            return Gold(problem=_UNANSWERABLE)
        for gold in (gold for gold, stored in golds.items() if stored is None):
            return Gold(problem=self.unknown_label(gold))
        return Gold(tuple(dict.fromkeys(filter(None, golds.values()))))

    def benchmark_keys(self) -> dict[str, object]:
        mark = {"decimal": self.decimal} if self.decimal_known else {}
        return {"task": self.kind, "match": self.match, **mark}

    def description(self) -> str:
        how = "with a number" if self.match == "number" else "in its own words"
        return f"was asked to answer each question {how}"

    def default_template(self, *, in_json: bool) -> str:
        ending = ' End with a line that has "Final answer:" and the answer alone.'
        how = f" You may reason first.{self._tag_request(in_json) or ending}"
        how = " Give the answer alone." if in_json else how
        form = "one number" if self.match == "number" else "as few words as possible"
        return f"Answer with {form}.{self._comma_request}{how}\n\n{self._shown_texts()}Response:"

    def second_question(self, answers: Sequence[str]) -> str:
        if self.match != "number":
            return "Give your final answer in as few words as possible, and nothing else."
        form = "one number in digits, with no unit and nothing else"
        return f"Give your final answer as {form}.{self._comma_request}"

    @property
    def _comma_request(self) -> str:
        return " Write decimals with a comma." if self.decimal == "," else ""

    def read_stated(self, stated: str, texts: Texts, answers: Mapping[str, str]) -> str | None:
        return self._answer(open_answer_stated(stated, texts[0]) or "")

    def read_given(self, given: object, texts: Texts) -> str | None:
        if isinstance(given, Number):
            # Rounded, so that 0.1 + 0.2 is 0.3, and written with the benchmark's decimal mark.
            digits = f"{given:.15g}" if isinstance(given, float) else str(given)
            return self.by_name(digits.replace(".", self.decimal))
        return self._answer(answer_in_tag(str(given), self.asking.answer_tag))

    def _answer(self, text: str) -> str | None:
        return stored_form(text, self.match, self.decimal if self.decimal_known else None)

    def by_name(self, raw: str) -> str | None:
        return stored_form(raw, self.match, self.decimal)

    def unknown_label(self, raw: str) -> str:
        if self.match != "number":
            return f"the answer {quoted(raw)} has no text."
        return (
            f"the answer {quoted(raw)} is not one number. Write the number alone or, to compare "
            "answers as text, pass --match exact or --match f1."
        )

    @property
    def metric(self) -> Metric:
        return MeanScore("F1" if self.match == "f1" else "accuracy", self._best_match)

    def _best_match(self, reference: Example, answer: str) -> float:
        golds = reference.label, *reference.alternatives
        return max(similarity(answer, gold, self.match, self.decimal) for gold in golds)

    @property
    def scoring_rules(self) -> dict[str, str]:
        return {"match": self.match} | ({} if self.decimal == "." else {"decimal": self.decimal})

    @property
    def answers_survive_translation(self) -> bool:
        return self.match == "number"


def gold_answers(cell: str) -> list[str]:
    """Return the answers in a cell. As in GSM8K, a worked solution may end in `#### 72`."""
    is_solution = "#### " in cell and structure_in(cell) is None
    return list(filter(None, listed_in(cell.rpartition("#### ")[2] if is_solution else cell)))


def _has_digit(text: str) -> bool:
    return any(unicodedata.category(letter) in ("Nd", "No") for letter in text)


def _shows_decimal_mark(table: GoldTable, golds: Sequence[str]) -> bool:
    """Tell whether the decimal mark is declared, or a gold answer has a decimal point.

    Raises InputError if one such as 1.200 may be a thousand times larger or smaller.
    """
    unclear, marks = [], set()
    for gold in (gold for gold in golds if not gold.isdecimal()):
        by_point, by_comma = (stored_form(gold, "number", mark) or "" for mark in (".", ","))
        if by_point != by_comma.replace(",", "."):
            unclear.append(gold)
        elif "." in by_point:
            marks.add(max(",.", key=gold.rfind) if {",", "."} & set(gold) else "")
    points, decimal = [gold for gold in unclear if "." in gold], table.keys.get("decimal")
    if decimal is None and ((unclear and "," in marks) or (points and "." not in marks)):
        raise InputError(
            f"{table.file} has the answer {(points or unclear)[0]}, and its decimal mark is "
            'unclear. Pass --decimal "," or --decimal ".".'
        )
    if points and decimal == "," and table.file.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise InputError(
            f"{table.file} has the answer {points[0]}. Such a file stores numbers with a decimal "
            'point, but decimal is ",". Write that answer as text, with a decimal comma or no mark.'
        )
    return decimal is not None or "." in marks
