"""Find which columns of a table hold the texts, the label and the ids."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import product, takewhile
from typing import cast

from dialectgap.data.layout import Layout, Part
from dialectgap.errors import InputError
from dialectgap.storage.cells import listed_in, words_in
from dialectgap.storage.conll import TAGS, TOKENS
from dialectgap.storage.tables import TextTable
from dialectgap.storage.toml import TomlTable
from dialectgap.tasks.choice import LETTERS
from dialectgap.tasks.example import Texts, field_name
from dialectgap.tasks.label import CONVENTIONAL_COLUMNS
from dialectgap.tasks.task import Task

TEXTS: tuple[tuple[str, ...], ...] = (
    *CONVENTIONAL_COLUMNS,
    ("sentence1", "sentence2"),
    ("text1", "text2"),
    ("text_a", "text_b"),
    ("text", "text_pair"),
    ("text",),
    ("sentence",),
    ("utterance",),
)
ROLES = {
    "label": ("gold_label", "label", "gold", "intent", "sentiment", "class"),
    "id": ("hypothesis_id", "pair_id", "item_id", "id", "sent_id"),
    # Not "source": in a product's data, that column usually names a channel, such as email.
    "source": ("source_id", "prem_id", "premise_id", "prompt_id", "passage_id", "context_id"),
    "dialect": ("dialect",),
    "informant": ("informant",),
    "change_type": ("change_type",),
}
PASSAGES = "context", "passage", "premise"
QUESTIONS = *PASSAGES, "question", "prompt", "text", "sentence"
"""The usual texts of a choice or answer task. All that a table has are used, in this order."""
ANSWERS = "answer", "answers", "answer_key", "correct_answer", "correct", "target"
"""Further names for the label column of those tasks."""
TOKEN_LISTS = TOKENS, "words", "text", "sentence"
TAG_LISTS = TAGS, "ner_tags", "slot_tags", "slots", "labels", "label"
"""The usual columns of a task with spans. The first of each that a table has is used."""
REFERENCES = "reference", "references", "translation", "reply", "response", *ANSWERS
"""The only names for it where replies are generated, since there a label is something else."""
_OPTION_LISTS = "choices", "options", "endings"
_OPTION_PREFIXES = "option", "choice", "answer", "ending", ""
USUAL_NAMES = frozenset(name for names in (*TEXTS, *ROLES.values()) for name in names)
_REMEDY = "Name it with --text-column or --label-column, or under [columns] in a benchmark file."
_NO_REFERENCES = (
    "Name it with --label-column, or give a file of references with --reference. Or score the "
    "replies with --scorer or --judge."
)


class Vocabulary(TomlTable):
    """Column names and values that are understood besides the usual ones."""

    columns: dict[str, tuple[str, ...]]
    """Further names for the columns of `ROLES`."""
    dialect_names: dict[str, str]
    """English names for the values in those further dialect columns."""
    change_types: dict[str, str]

    def names(self, role: str) -> tuple[str, ...]:
        """Return every name that a role's column may have, the preferred one first."""
        return (*ROLES[role], *self.columns.get(role, ()))


def text_columns(table: TextTable, names: tuple[str, ...] | None = None) -> tuple[int, ...]:
    """Return the positions of the named or usual text columns. Raises InputError without them."""
    if names is None:
        whole = (option for option in TEXTS if all(table.find([n]) is not None for n in option))
        partial = (option for option in TEXTS if any(table.find([n]) is not None for n in option))
        names = next(whole, None) or next(partial, None)
    if names is None:
        raise InputError(
            f"{table.name}: no text columns. Expected premise and hypothesis, sentence1 and "
            f"sentence2, or text. Found: {table.columns_found()}. {_REMEDY} For questions, pass "
            "--task choice or --task answer, and for tagged tokens --task spans."
        )
    return tuple(table.column([name], _REMEDY) for name in names)


def question_columns(table: TextTable, names: tuple[str, ...] | None) -> tuple[int, ...]:
    """Like `text_columns`, for a choice or an answer task."""
    usual = tuple(name for name in QUESTIONS if table.find([name]) is not None)
    if not (names or usual):
        raise InputError(
            f"{table.name}: no text columns. Expected some of {', '.join(QUESTIONS)}. "
            f"Found: {table.columns_found()}. {_REMEDY}"
        )
    return text_columns(table, names or usual)


def token_column(table: TextTable, names: tuple[str, ...] | None = None) -> int:
    """Return the position of the tokens. Raises InputError if there are none."""
    if names and names[1:]:
        raise InputError(f"{table.name}: spans have one text column, not {', '.join(names)}.")
    return table.column(names or TOKEN_LISTS, _REMEDY, lists=True)


def option_columns(table: TextTable, names: tuple[str, ...] | None) -> tuple[int, ...]:
    """Return the position of each option's column, or of the one that lists them.

    Raises InputError if there are none.
    """
    if names:
        remedy = "Correct --choice-column, or columns.choices."
        return tuple(table.column([name], remedy, lists=not names[1:]) for name in names)
    if found := _numbered(table, _OPTION_PREFIXES):
        return found
    remedy = "For one column an option, name each with --choice-column, or as columns.choices."
    return (table.column(_OPTION_LISTS, remedy, lists=True),)


def _numbered(table: TextTable, prefixes: Iterable[str]) -> tuple[int, ...]:
    """Return the first run of columns such as `option A`, `option B`, or none."""
    numberings = LETTERS, range(len(LETTERS)), range(1, len(LETTERS) + 1)
    for prefix, numbering in product(prefixes, numberings):
        found = (table.find([f"{prefix}{each}"]) for each in numbering)
        if len(run := tuple(takewhile(lambda position: position is not None, found))) > 1:
            return cast(tuple[int, ...], run)
    return ()


def role_columns(
    table: TextTable, layout: Layout, part: Part, vocabulary: Vocabulary
) -> dict[str, int]:
    """Return the position of each role that a table has. The part's names override the layout's.

    Raises InputError if the label column, or one that the part names, is missing.
    """
    roles, own = {}, part.columns
    for role in ROLES:
        name = getattr(own, role) or getattr(layout.columns, role)
        names = [name] if name else vocabulary.names(role)
        if role == "label" and layout.labelled is False:
            continue
        if role == "label" and layout.kind.has_tokens:
            roles[role] = table.column(names if name else TAG_LISTS, _REMEDY, lists=True)
        elif role == "label" and layout.kind.writes_text:
            names = names if name else (*REFERENCES, "gold")
            # A variant may leave its references to its standard row.
            needed = part.file == layout.standard.file and (layout.labelled or name)
            if needed or table.find(names, lists=True) is not None:
                roles[role] = table.column(names, _NO_REFERENCES, lists=True)
        elif role == "label" and not layout.kind.has_classes:
            names = names if name else (*ANSWERS, *names)
            roles[role] = table.column(names, _REMEDY, lists=layout.kind.has_open_answers)
        elif (role == "label" and (layout.labelled or name)) or getattr(own, role):
            roles[role] = table.column(names, _REMEDY)
        elif (position := table.find(names)) is not None:
            roles[role] = position
    return roles


def options_in(cells: Sequence[str], columns: Sequence[int]) -> list[str]:
    """Return a row's options, from their own columns or from the one that lists them."""
    options = listed_in(cells[columns[0]]) if len(columns) == 1 else [cells[at] for at in columns]
    while options and not options[-1]:
        options.pop()
    return options


def item_texts(table: TextTable, task: Task) -> list[Texts]:
    """Return each row's texts for a known task, from columns with its names or the usual ones.

    Raises InputError if there are none.
    """
    names = task.questions
    if task.has_tokens:
        at = token_column(table)
        return [(" ".join(words_in(cells[at])),) for _, cells in table.rows]
    if task.has_classes:
        texts = text_columns(table)
    else:
        own = {field_name(name): name for name in table.header}
        found = tuple(own[name] for name in names if name in own)
        texts = question_columns(table, found if len(found) == len(names) else None)
    if len(texts) != len(names):
        raise InputError(f"{table.name} needs the text columns {', '.join(task.fields)}.")
    options = _any_options(table, texts, task) if task.has_options else ()
    rows = ((*map(row.__getitem__, texts), *options_in(row, options)) for _, row in table.rows)
    return [row + ("",) * (len(task.fields) - len(row)) for row in rows]


def _any_options(table: TextTable, texts: Sequence[int], task: Task) -> tuple[int, ...]:
    """Return the usual option columns, or else others that are numbered, as `Antwort A` is."""
    with suppress(InputError):
        return option_columns(table, None)
    stems = (name[:-1] for at, name in enumerate(table.header) if name and at not in texts)
    if found := _numbered(table, stems):
        return found
    raise InputError(
        f"{table.name} needs the columns {', '.join(task.fields)}, as `dialectgap data export "
        "--items` writes them."
    )
