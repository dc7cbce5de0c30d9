"""Find which columns of a table hold the texts, the label and the ids."""

from dataclasses import dataclass

from dialectgap.data.layout import Columns
from dialectgap.errors import InputError
from dialectgap.storage.tables import TextTable
from dialectgap.tasks.label import CONVENTIONAL_COLUMNS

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
    "id": ("hypothesis_id", "pair_id", "item_id", "id"),
    # Not "source": in a product's data that is more often a channel than a sentence.
    "source": ("source_id", "prem_id", "premise_id", "prompt_id"),
    "dialect": ("dialect", "probintzia", "herrialdea"),
    "informant": ("informant", "ann_id"),
    "change_type": ("change_type",),
}
USUAL_NAMES = frozenset(name for names in (*TEXTS, *ROLES.values()) for name in names)
_REMEDY = "Rename the column, or map it under [columns] in a benchmark file."


@dataclass(frozen=True)
class Positions:
    """Where a table keeps each thing."""

    texts: tuple[int, ...]
    roles: dict[str, int]
    others: dict[str, int]


def text_columns(table: TextTable, names: tuple[str, ...] | None = None) -> tuple[int, ...]:
    """Return the positions of the named or usual text columns. Raises InputError without them."""
    if names is None:
        whole = (option for option in TEXTS if all(table.find([n]) is not None for n in option))
        partial = (option for option in TEXTS if any(table.find([n]) is not None for n in option))
        names = next(whole, None) or next(partial, None)
    if names is None:
        raise InputError(
            f"{table.name}: no text columns. Expected premise and hypothesis, sentence1 and "
            f"sentence2, or text. Found: {table.columns_found()}. {_REMEDY}"
        )
    return tuple(table.column([name], _REMEDY) for name in names)


def locate(table: TextTable, mapped: Columns, own: Columns) -> Positions:
    """Return a table's positions, given the benchmark's column names and this file's own.

    Raises InputError if the texts, the label or a column that the file's own names need is absent.
    """
    texts = text_columns(table, own.texts or mapped.texts)
    roles = {}
    for role, usual in ROLES.items():
        name = getattr(own, role) or getattr(mapped, role)
        names = [name] if name else usual
        if role == "label" or getattr(own, role):
            roles[role] = table.column(names, _REMEDY)
        elif (position := table.find(names)) is not None:
            roles[role] = position
    taken = {*texts, *roles.values()}
    others = {
        "_".join(name.casefold().split()): position
        for position, name in enumerate(table.header)
        if name and position not in taken
    }
    return Positions(texts, roles, {n: p for n, p in others.items() if n not in ROLES})
