"""Open answers: a number or a short text, compared with one or several gold answers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from dialectgap.errors import InputError, quoted
from dialectgap.storage.records import listed_in
from dialectgap.tasks.example import Example, Texts, field_names
from dialectgap.tasks.matching import Match, similarity, stored_form
from dialectgap.tasks.metric import MeanScore, Metric
from dialectgap.tasks.numbers import DecimalMark
from dialectgap.tasks.replies.stated import answer_in_tag, open_answer_stated
from dialectgap.tasks.task import NO_GOLD, NO_PROMPT_DEFAULTS, Gold, GoldTable, PromptDefaults, Task

_THREE_DIGITS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d\d?")
_PLAIN_NUMBER = re.compile(r"\W*\d[\d\W]*")


@dataclass(frozen=True)
class AnswerTask(Task):
    """The names of an item's texts, and how an answer is compared with a gold one."""

    kind: ClassVar[str] = "answer"
    run_format: ClassVar[int] = 2
    own_keys: ClassVar[tuple[str, ...]] = ("match", "decimal")
    has_open_answers: ClassVar[bool] = True

    fields: tuple[str, ...]
    match: Match
    decimal: DecimalMark = "."
    asking: PromptDefaults = NO_PROMPT_DEFAULTS

    @property
    def questions(self) -> tuple[str, ...]:
        return self.fields

    @property
    def labels(self) -> tuple[str, ...]:
        return ()

    @classmethod
    def from_tables(cls, standard: GoldTable, variants: Sequence[GoldTable]) -> Self:
        golds = [gold for cell in standard.cells for gold in gold_answers(cell)]
        # One mistyped number must be an error, and not turn all the others into text.
        numeric = sum(bool(_PLAIN_NUMBER.fullmatch(gold)) for gold in golds) >= 0.9 * len(golds)
        match: Match = standard.keys.get("match") or ("number" if numeric else "exact")
        if match == "number":
            _check_decimal_mark(standard, golds)
        return cls(field_names(standard.columns), match, standard.keys.get("decimal", "."))

    def read_golds(self, table: GoldTable, standard: GoldTable) -> list[Gold]:
        return list(map(self._gold, table.cells))

    def _gold(self, cell: str) -> Gold:
        if cell == NO_GOLD:
            return Gold()
        golds = [self.by_name(gold) for gold in gold_answers(cell) if gold]
        if None in golds or not golds:
            return Gold(problem=self.unknown_label(cell))
        return Gold(tuple(dict.fromkeys(filter(None, golds))))

    def benchmark_keys(self) -> dict[str, object]:
        return {"task": self.kind, "match": self.match, "decimal": self.decimal}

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
        return self.by_name(open_answer_stated(stated, texts[0]) or "")

    def read_given(self, given: object, texts: Texts) -> str | None:
        if isinstance(given, float):
            # Rounded, so that 0.1 + 0.2 is 0.3, and written with the benchmark's decimal mark.
            given = f"{given:.15g}".replace(".", self.decimal)
        return self.by_name(answer_in_tag(str(given), self.asking.answer_tag))

    def by_name(self, raw: str) -> str | None:
        return stored_form(raw, self.match, self.decimal)

    def unknown_label(self, raw: str) -> str:
        if self.match != "number":
            return f"the answer {quoted(raw)} lists no text. Name its field, as in answers.value."
        return (
            f"the answer {quoted(raw)} is not one number. Correct it or, to compare answers as "
            'text, set match = "exact" or "f1".'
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
    return listed_in(cell.rpartition("\n#### ")[2])


def _check_decimal_mark(table: GoldTable, golds: Sequence[str]) -> None:
    """Raise InputError if a gold answer such as 1.200 may be a thousand times larger or smaller."""
    file, decimal = table.file, table.keys.get("decimal")
    unclear = [gold for gold in golds if _THREE_DIGITS.fullmatch(gold)]
    commas = [gold for gold in golds if _DECIMAL_COMMA.fullmatch(gold)]
    if unclear and commas and decimal is None:
        raise InputError(
            f"{file} has the answers {commas[0]} and {unclear[0]}, so its decimal mark is unclear. "
            'Set decimal = "," or decimal = "." in a benchmark file.'
        )
    points = [gold for gold in unclear if "." in gold]
    if points and decimal == "," and file.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise InputError(
            f"{file} has the answer {points[0]}. Such a file stores numbers with a decimal point, "
            'but decimal is ",". Write that answer as text, with a decimal comma or no mark.'
        )
