"""What every kind of task provides. Other code asks the task, and never tests its kind."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Formatter
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.tasks.example import Example, Texts
from dialectgap.tasks.metric import ACCURACY, Metric
from dialectgap.tasks.replies.stated import label_stated

if TYPE_CHECKING:
    from dialectgap.tasks.label import Convention

NO_GOLD = "-"
"""The gold cell of a row that has no gold answer, unless the task has this label."""

Use = Literal["--translate", "--no-labels", "--distil", "explain", "simulate", "collect"]
"""The flags and commands that some kind of task cannot work with."""


@dataclass(frozen=True, kw_only=True)
class PromptDefaults:
    """The `[asking]` table of a benchmark file. A model's own options override it."""

    prompt: str | None = None
    """An LLM's default template. `{text}` alone sends an item's text as it is."""
    answer_tag: str | None = None
    """The tag in which the items ask for the answer, as in `<answer>…</answer>`."""
    hypothesis: str | None = None
    """The template with which an NLI model is asked about each label or option."""
    names: tuple[tuple[str, str], ...] = ()
    """Each label with its name in plain words, for prompts and hypotheses."""
    untranslated: tuple[str, ...] = ()
    """The texts that are codes, such as `cause` and `effect`, which no rewriter may change."""


NO_PROMPT_DEFAULTS = PromptDefaults()


@dataclass(frozen=True, kw_only=True)
class GoldTable:
    """What a task needs of one table to read its gold answers. Each sequence is by row."""

    file: Path
    columns: tuple[str, ...]
    """The names of the text columns, without those of any options."""
    cells: Sequence[str]
    """The gold column as it is written."""
    texts: Sequence[Texts]
    standard_texts: Sequence[Texts]
    """The texts of the standard row that each row rewrites, or else its own."""
    keys: Mapping[str, Any]
    """Those of `Task.own_keys` that the benchmark file or a flag sets."""


class Gold(NamedTuple):
    """A row's gold answers as the task stores them. With neither field, the row has no gold."""

    answers: tuple[str, ...] = ()
    problem: str = ""
    """Why the cell cannot be read."""


@dataclass(frozen=True)
class Task(ABC):
    """What an item asks. A kind of task is a frozen dataclass, whose fields runs store as JSON.

    The methods that raise NotImplementedError are needed by every kind that `can_be_asked`.
    """

    kind: ClassVar[str]
    """Its name after `--task`."""
    run_format: ClassVar[int]
    """The oldest format of a run that can hold it."""
    own_keys: ClassVar[tuple[str, ...]] = ()
    """The keys of a benchmark file that only this kind takes."""
    has_classes: ClassVar[bool] = False
    """Whether a label means the same in every item, so that a classifier can learn it."""
    has_options: ClassVar[bool] = False
    """Whether an item's last texts are options to choose from."""
    has_open_answers: ClassVar[bool] = False
    """Whether answers are written freely, so that an item may have several gold ones."""
    has_tokens: ClassVar[bool] = False
    """Whether an item's one text is tokens joined by spaces, each of which gets a tag."""
    variants_keep_gold: ClassVar[bool] = True
    """Whether a variant has its original's gold answer, so that another one shows a mistake."""
    refusals: ClassVar[Mapping[Use, str]] = {}
    """What does not work for this kind, each with the reason."""
    writes_text: ClassVar[bool] = False
    """Whether a whole reply is the answer. A scorer may then do without gold answers."""
    can_be_asked: ClassVar[bool] = True
    """Whether a system can be asked its items. Otherwise another tool has asked and scored them."""

    if TYPE_CHECKING:  # Each kind has these, as a field or as a property.

        @property
        def fields(self) -> tuple[str, ...]:
            """The names of an item's texts."""

        @property
        def labels(self) -> tuple[str, ...]:
            """The possible answers, or none if they are open."""

        @property
        def questions(self) -> tuple[str, ...]:
            """The names of an item's texts, without its options."""

        @property
        def asking(self) -> PromptDefaults:
            """How the benchmark wants its items put to a model."""

    @classmethod
    def check_use(cls, use: Use) -> None:
        """Raise InputError, with the reason, if a flag or a command does not work for this kind."""
        if reason := cls.refusals.get(use):
            raise InputError(f"`{use}` does not work with --task {cls.kind}: {reason}")

    # Gold answers

    @classmethod
    def from_tables(cls, standard: GoldTable, variants: Sequence[GoldTable]) -> Self:
        """Return the task that some tables hold. Raises InputError if that is ambiguous."""
        raise NotImplementedError

    def read_golds(self, table: GoldTable, standard: GoldTable) -> list[Gold]:
        """Return each row's gold answers. Raises InputError if the column is ambiguous."""
        raise NotImplementedError

    def benchmark_keys(self) -> dict[str, object]:
        """Return the keys with which a benchmark file declares this task for exported tables."""
        raise NotImplementedError

    @property
    def usual(self) -> Self:
        """This task as runs store it, so that equal tasks of two benchmarks share a run."""
        return self

    @property
    def as_asked(self) -> Self:
        """This task without the settings that only score its answers, so that those are reused."""
        return self

    @property
    def translates(self) -> tuple[str, str] | None:
        """The codes of the source and the target language, if the task is a translation."""
        return None

    @property
    def convention(self) -> "Convention | None":
        """What the field has agreed on for this task, if it is a well-known one."""
        return None

    # Items

    def options_of(self, texts: Texts) -> dict[str, str]:
        """Return an item's options by their letters, if it has any."""
        return {}

    def labels_of(self, texts: Texts) -> tuple[str, ...]:
        """Return an item's possible answers, or none if they are open."""
        return tuple(self.options_of(texts)) if self.has_options else self.labels

    def shape_of(self, texts: Texts) -> object:
        """Return what two items have in common if an answer to one is possible for the other."""
        return self.labels_of(texts)

    def label_names(self) -> dict[str, str]:
        """Return each label's name in plain words, which by default is the label."""
        names = dict(self.asking.names)
        return {label: names.get(label, label) for label in self.labels}

    def spelling(self, label: str) -> str:
        """Return a label with the capitals that mark its words in the files, as in `PlayMusic`."""
        return label

    def rewritable(self, texts: Texts) -> list[bool]:
        """Tell for each of an item's texts whether a rewriter may change it."""
        named = zip(self.fields, texts, strict=True)
        return [bool(text) and name not in self.asking.untranslated for name, text in named]

    @abstractmethod
    def description(self) -> str:
        """Return the end of a sentence for a report, which starts with "The model"."""

    # Prompts and answers

    def default_template(self, *, in_json: bool) -> str:
        """Return an LLM's prompt. `in_json` means that a reply can hold only the answer."""
        raise NotImplementedError

    def second_question(self, answers: Sequence[str]) -> str:
        """Return what asks again for the bare answer. `answers` are the item's, as prompted."""
        return f"Give your final answer as one of these, and nothing else: {', '.join(answers)}."

    def read_stated(self, stated: str, texts: Texts, answers: Mapping[str, str]) -> str | None:
        """Return the answer, if the text in a reply's place for it is one answer and no more.

        `answers` has the prompt's wording of each of the item's labels.
        """
        return label_stated(stated, answers, self.options_of(texts))

    def read_given(self, given: object, texts: Texts) -> str | None:
        """Return the answer that a function or a file gives for an item, or None if it is none.

        Raises InputError if it can be read in two ways.
        """
        return self.by_name(str(given))

    @abstractmethod
    def by_name(self, raw: str) -> str | None:
        """Return an answer in the form in which it is stored and scored, or None if it is none."""

    def by_name_or_number(self, raw: str) -> str | None:
        """Like `by_name`, but where labels are numbered, a number names one too."""
        return self.by_name(raw)

    @abstractmethod
    def unknown_label(self, raw: str) -> str:
        """Return the message for a text that `by_name` cannot read."""

    def types_in(self, answer: str) -> list[str]:
        """Return the type of each span in an answer, if it has spans."""
        return []

    def unknown_in(self, answer: str | None) -> list[str]:
        """Return the labels in an answer that the benchmark lacks."""
        return [answer] if self.labels and answer and answer not in self.labels else []

    def gist(self, answer: str | None) -> str | None:
        """Return an answer in the form in which a system that ignores the items repeats it."""
        return answer

    def for_own_texts(self, example: Example, answer: str) -> str:
        """Return the answer to an example's own texts, given that to its rewritten ones."""
        return answer

    # Scoring

    @property
    def metric(self) -> Metric:
        """How answers are scored. No other code decides this."""
        return ACCURACY

    def with_metric(self, name: str) -> Self:
        """Return this task with another of its metrics. Raises InputError if it has no such one."""
        raise InputError("--metric does not apply: it is for generated text, with --task text.")

    @property
    def sub_metrics(self) -> dict[str, Metric]:
        """The metric for each type of span. Their second statistic counts the gold spans."""
        return {}

    @property
    def scoring_rules(self) -> dict[str, str]:
        """The metric's settings. They are signed, and runs that differ in them are not compared."""
        return {}

    @property
    def answers_survive_translation(self) -> bool:
        """Whether the gold answers still hold once the items are in another language."""
        return True

    # For the kinds' default templates

    def _shown_texts(self) -> str:
        return "".join(f"{field.capitalize()}: {{{field}}}\n" for field in self.questions)

    def _tag_request(self, in_json: bool) -> str:
        tag = None if in_json else self.asking.answer_tag
        return literal(f" Put your answer between <{tag}> and </{tag}>.") if tag else ""


@dataclass(frozen=True)
class OpenTask(Task):
    """A kind of task that has neither a list of answers nor options."""

    @property
    def questions(self) -> tuple[str, ...]:
        return self.fields

    @property
    def labels(self) -> tuple[str, ...]:
        return ()


def literal(text: str) -> str:
    """Return a text as a part of a template, in which its braces mark no field."""
    return text.replace("{", "{{").replace("}", "}}")


def template_fields(template: str, known: Sequence[str], name: str, remedy: str) -> list[str]:
    """Return a template's fields. Raises InputError for a lone brace or an unknown field."""
    try:
        parts = list(Formatter().parse(template))
    except ValueError as error:
        raise InputError(f"{name} has a lone brace. {remedy}") from error
    fields = [
        field + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
        for _, field, spec, conversion in parts
        if field is not None
    ]
    for field in (field for field in fields if field not in known):
        unknown = f"{name} has the unknown field {quoted(f'{{{field}}}')}."
        raise InputError(f"{unknown}{suggestion(field, known)} {remedy}")
    return fields
