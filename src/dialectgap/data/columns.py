"""Find which columns of a table hold the texts, the label and the ids."""

from dialectgap.data.layout import Columns
from dialectgap.errors import InputError
from dialectgap.storage.tables import TextTable
from dialectgap.storage.toml import Section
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
    # Not "source": in a product's data, that column usually names a channel, such as email.
    "source": ("source_id", "prem_id", "premise_id", "prompt_id"),
    "dialect": ("dialect",),
    "informant": ("informant",),
    "change_type": ("change_type",),
}
USUAL_NAMES = frozenset(name for names in (*TEXTS, *ROLES.values()) for name in names)
_REMEDY = "Rename the column, or map it under [columns] in a benchmark file."


class Vocabulary(Section):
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
            f"sentence2, or text. Found: {table.columns_found()}. {_REMEDY}"
        )
    return tuple(table.column([name], _REMEDY) for name in names)


def role_columns(
    table: TextTable, mapped: Columns, own: Columns, vocabulary: Vocabulary
) -> dict[str, int]:
    """Return the position of each role that a table has. `own` overrides the benchmark's `mapped`.

    Raises InputError if the label column, or one that `own` names, is missing.
    """
    roles = {}
    for role in ROLES:
        name = getattr(own, role) or getattr(mapped, role)
        names = [name] if name else vocabulary.names(role)
        if role == "label" or getattr(own, role):
            roles[role] = table.column(names, _REMEDY)
        elif (position := table.find(names)) is not None:
            roles[role] = position
    return roles
