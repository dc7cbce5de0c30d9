"""Generated text, such as a translation or a chat reply. The whole reply is the answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import regex

from dialectgap.errors import InputError, quoted
from dialectgap.storage.cells import listed_in, structure_in
from dialectgap.storage.text import clean
from dialectgap.tasks.example import Texts, field_names
from dialectgap.tasks.task import (
    NO_GOLD,
    NO_PROMPT_DEFAULTS,
    Gold,
    GoldTable,
    OpenTask,
    PromptDefaults,
    Use,
)

if TYPE_CHECKING:
    from dialectgap.tasks.text_metrics import TextMetric

MetricName = Literal["chrf", "bleu"]
_SCRIPTS = (
    ("char", regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]")),
    ("zh", regex.compile(r"\p{Han}")),
)
"""BLEU's tokeniser where most references have such a letter. Japanese has Han letters too."""


@dataclass(frozen=True)
class TextTask(OpenTask):
    """The names of an item's texts, and how a reply is compared with its references."""

    kind: ClassVar[str] = "text"
    run_format: ClassVar[int] = 5
    own_keys: ClassVar[tuple[str, ...]] = ("metric", "languages")
    has_open_answers: ClassVar[bool] = True
    writes_text: ClassVar[bool] = True
    refusals: ClassVar[Mapping[Use, str]] = {
        "simulate": "the error of a forecast is known only for answers that are right or wrong."
    }

    fields: tuple[str, ...]
    compared_by: MetricName = field(compare=False)
    languages: tuple[str, str] | None = None
    """For a translation: the codes of the source and the target."""
    asking: PromptDefaults = NO_PROMPT_DEFAULTS
    references: int = field(default=1, compare=False)
    """How many references each item has, or 0 if that varies."""
    tokeniser: str = field(default="13a", compare=False)
    """How BLEU splits the references' script into words, by sacreBLEU's name."""

    @classmethod
    def from_tables(cls, standard: GoldTable, variants: Sequence[GoldTable]) -> Self:
        golds = [_gold(cell).answers for cell in standard.cells]
        counts, firsts = set(map(len, golds)) - {0}, [each[0] for each in golds if each]
        most = (
            name for name, s in _SCRIPTS if 2 * sum(map(bool, map(s.search, firsts))) > len(firsts)
        )
        return cls(
            field_names(standard.columns),
            standard.keys.get("metric", "chrf"),
            standard.keys.get("languages"),
            references=max(counts, default=1) if len(counts) < 2 else 0,
            tokeniser=next(most, "13a"),
        )

    def read_golds(self, table: GoldTable, standard: GoldTable) -> list[Gold]:
        return list(map(_gold, table.cells))

    def benchmark_keys(self) -> dict[str, object]:
        languages = {"languages": self.languages} if self.languages else {}
        return {"task": self.kind, "metric": self.compared_by, **languages}

    @property
    def as_asked(self) -> Self:
        return replace(self, compared_by="chrf", references=1, tokeniser="13a")

    @property
    def translates(self) -> tuple[str, str] | None:
        return self.languages

    def with_metric(self, name: str) -> Self:
        if (key := name.casefold()) not in ("chrf", "bleu"):
            raise InputError(f"--metric must be chrf or bleu, not {quoted(name)}.")
        return replace(self, compared_by="bleu" if key == "bleu" else "chrf")

    def description(self) -> str:
        if self.languages:
            return f"was asked to translate each text into {_language(self.languages[1])}"
        return "was asked to reply to each item in its own words"

    def default_template(self, *, in_json: bool) -> str:
        shown = self._shown_texts() if self.fields[1:] else f"{{{self.fields[0]}}}"
        if not self.languages:
            return shown
        source, target = map(_language, self.languages)
        return f"Translate from {source} to {target}. Reply with the translation alone.\n\n{shown}"

    def read_stated(self, stated: str, texts: Texts, answers: Mapping[str, str]) -> str | None:
        return self.by_name(stated)

    def by_name(self, raw: str) -> str | None:
        return clean(raw) or None

    def unknown_label(self, raw: str) -> str:
        return "the text is empty."

    @cached_property
    def metric(self) -> "TextMetric":
        from dialectgap.tasks.text_metrics import text_metric

        return text_metric(self.compared_by, self.references, self.tokeniser)

    @property
    def scoring_rules(self) -> dict[str, str]:
        return {"metric": self.metric.name, "sacrebleu": self.metric.signature}

    @property
    def answers_survive_translation(self) -> bool:
        return False


def _gold(cell: str) -> Gold:
    """Return a cell's references. A line break parts none, since a reference may have several."""
    if cell == NO_GOLD:
        return Gold()
    try:
        listed = isinstance(structure_in(cell), list) and cell[1:].lstrip()[:1] in "\"'"
        references = tuple(filter(None, listed_in(cell) if listed else [cell]))
    except InputError as error:
        return Gold(problem=f"the reference {error}")
    return Gold(references) if references else Gold(problem="the reference is empty.")


def _language(code: str) -> str:
    import langcodes

    return langcodes.get(code).language_name() if langcodes.tag_is_valid(code) else code
