"""Turn a value into a cell's text, and read the list or object that a cell may hold."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from dialectgap.errors import InputError, quoted
from dialectgap.storage.text import clean

_STRING = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_WITHOUT_COMMA = re.compile(rf"""({_STRING}|[}}\]])(\s+(?=["'{{\[]))?""")
STRUCTURED_TEXTS = re.compile(
    rf"""(?:array\()?[\[{{][\[{{(\s]*(?:np\.\w+\()?{_STRING}\s*[:,\]}})"']|\({_STRING},\s*["')]"""
)
"""Matches the start of a list or an object with texts in it, as JSON, Python or NumPy print it."""


class Nested(str):
    """The JSON text of a cell that holds a list or an object."""


def cell_text(value: object) -> str:
    """Return a value of JSON, Parquet or a spreadsheet as text."""
    if isinstance(value, list | dict):
        return Nested(json.dumps(value, ensure_ascii=False, default=str))
    if value is None or value != value:  # Parquet writers store an empty cell as NaN.
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def structure_in(cell: str) -> list[Any] | dict[Any, Any] | None:
    """Return the list or object that a cell holds, or None. A broken one is an empty object."""
    has_texts = STRUCTURED_TEXTS.match(cell)
    for parse in (json.loads, _python_value) if has_texts or cell.startswith(("[", "{}")) else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = parse(cell)
            return value if isinstance(value, dict) else list(value)
    return {} if has_texts else None


class _WithoutCalls(ast.NodeTransformer):
    """Turns NumPy's `array(["a"], dtype=object)` into `["a"]`."""

    def visit_Call(self, node: ast.Call) -> Any:
        return self.visit(node.args[0]) if node.args else node


def _python_value(text: str) -> Any:
    # NumPy prints no commas between a list's items, and Python would join such texts into one.
    with_commas = _WITHOUT_COMMA.sub(lambda found: found[1] + "," * bool(found[2]), text)
    return ast.literal_eval(_WithoutCalls().visit(ast.parse(with_commas, mode="eval")))


def listed_in(cell: str) -> list[str]:
    """Return the texts that a cell lists: as a list, under `text`, or else one on each line.

    Raises InputError for any other list or object, so that it is never taken for a text.
    """
    if (value := structure_in(cell)) is None:
        return [clean(line) for line in cell.split("\n") if line.strip()]
    texts = _named_items(value, "text")
    if texts is None or any(isinstance(text, list | tuple | dict) for text in texts):
        raise InputError(
            f'{quoted(cell)} is not a list of texts, nor an object with them under "text". '
            "In JSON or Parquet, name the field with dots, as in answer.value. To keep it as one "
            'text, write it as ["…"].'
        )
    return [clean(cell_text(text)) for text in texts]


def words_in(cell: str) -> list[str]:
    """Return the tokens or tags in a cell: a list's items, or else what stands between spaces."""
    if isinstance(value := structure_in(cell), list):
        return [clean(cell_text(item)) for item in value]
    if re.search(r"""\[["']\S+["'],\s""", cell):  # A damaged list must not pass for its items.
        return [cell]
    # NumPy prints a list of numbers without commas.
    return (cell[1:-1] if re.fullmatch(r"\[[\d\s]+]", cell) else cell).split()


def names_in(cell: str) -> list[str]:
    """Return the names that a cell gives to the texts in it, as ARC does under `label`."""
    value = structure_in(cell)
    has_names = isinstance(value, dict) or all(isinstance(item, dict) for item in value or ())
    return list(map(cell_text, (has_names and _named_items(value, "label")) or ()))


def _named_items(value: object, key: str) -> list[Any] | None:
    """Return each item's `text` or `label`, from a list of objects or an object of lists."""
    if isinstance(value, list):
        return [item.get(key, item) if isinstance(item, dict) else item for item in value]
    if not isinstance(value, dict) or not value:
        return None
    if all(len(str(name)) == 1 for name in value):  # As in {"A": "ice", "B": "stone"}.
        return list(value.values() if key == "text" else value)
    items = value.get(key)
    return items if items is None or isinstance(items, list) else [items]
