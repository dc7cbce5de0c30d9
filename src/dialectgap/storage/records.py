"""Turn records with named values into rows of text: JSON, CoNLL comments and data frames."""

import ast
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from dialectgap.errors import InputError, quoted, suggestion
from dialectgap.storage.delimited import NumberedRow
from dialectgap.storage.text import clean, column_key

Records = Iterable[tuple[int, Mapping[str, Any]]]
"""Each record with the number by which messages name it."""

_CONLL_COMMENT = re.compile(r"#\s*([^\t=:]+?)\s*[=:](.*)")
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


def record_rows(name: str, records: Records, expected: Collection[str]) -> Iterator[NumberedRow]:
    """Yield a header with every key, then a row for each record.

    An `expected` name with dots, such as `input.text`, is a column if it leads to a value.
    """
    records = list(records)
    spellings = dict.fromkeys(key for _, record in records for key in record)
    keys = {spelling: column_key(spelling) for spelling in spellings}
    header = {key: spelling for spelling, key in keys.items()}
    paths = [
        path
        for path in sorted(expected)
        if "." in path and column_key(path) not in header
        if any(follow(record, path.split(".")) is not None for _, record in records)
    ]
    yield 0, [*header.values(), *paths]
    for number, record in records:
        cells = {keys[spelling]: cell for spelling, cell in record.items()}
        if len(cells) < len(record):
            raise InputError(f"{name}, row {number}: two keys have the same name. Rename one.")
        inner = (follow(record, path.split(".")) for path in paths)
        yield number, [*map(cell_text, [*map(cells.get, header), *inner])]


def follow(value: object, steps: Sequence[str]) -> object:
    """Return the value at a path. A number picks from a list, and a key from each of its items."""
    if not steps:
        return value
    step, *rest = steps
    if isinstance(value, Mapping):
        return follow(value.get(step), rest)
    if not isinstance(value, list):
        return None
    if step.isdecimal():
        return follow(value[int(step)], rest) if int(step) < len(value) else None
    return [follow(item, steps) for item in value]


def json_records(name: str, text: str, within: str | None) -> Records:
    """Return the objects of JSON Lines, of a JSON array, or of the array at the path `within`."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    whole_lines = all(line.strip()[0] + line.strip()[-1] == "{}" for _, line in lines[:1])
    if within is None and whole_lines and (lines[1:] or not name.lower().endswith(".json")):
        values = [(number, _parsed(f"{name}, row {number}", line)) for number, line in lines]
    else:
        values = list(enumerate(_array(name, _parsed(name, text), within), 1))
    for number, value in values:
        if not isinstance(value, dict):
            raise InputError(f"{name}, row {number}: not a JSON object. Write one for each row.")
    return values


def _parsed(place: str, text: str) -> Any:
    try:
        value = json.loads(text)
        json.dumps(value, ensure_ascii=False).encode()  # Refuses half of a surrogate pair.
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{place}: not valid JSON ({error}). Write an array, or one object on each line."
        ) from error
    return value


def _array(name: str, document: object, within: str | None) -> list[Any]:
    arrays = dict(_arrays(document, ""))
    if within is None and len(arrays) <= 1:
        return next(iter(arrays.values()), document if isinstance(document, list) else [document])
    if within not in arrays:
        raise InputError(
            f"{name} has rows under {', '.join(list(arrays)[:10]) or 'no key'}. Choose with "
            f'sheet = "…" in a benchmark file.{suggestion(within or "", arrays)}'
        )
    return arrays[within]


def _arrays(value: object, path: str) -> Iterator[tuple[str, list[Any]]]:
    """Yield each array of objects in a document, with its dotted path."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        yield path, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _arrays(inner, f"{path}.{key}".removeprefix("."))


def conll_records(name: str, text: str) -> Records:
    """Return the `# key = value` or `# key: value` comments of each sentence, by its first line."""
    sentences: list[tuple[int, dict[str, str]]] = []
    in_comments = in_sentence = False
    for number, line in enumerate(text.split("\n"), 1):
        comment = _CONLL_COMMENT.fullmatch(line.strip())
        if line.strip() and (not in_sentence or (comment and not in_comments)):
            sentences.append((number, {}))
        if comment and sentences[-1][1].setdefault(comment[1], comment[2]) != comment[2]:
            raise InputError(
                f'{name}, row {number}: the sentence has a second "{comment[1]}". '
                "Remove one, or put an empty line between two sentences."
            )
        in_sentence, in_comments = bool(line.strip()), line.lstrip().startswith("#")
    if not any(comments for _, comments in sentences):
        raise InputError(
            f'{name} has no "# key = value" comments. A CoNLL file needs them above each sentence, '
            'such as "# text = …" and "# intent = …". Labels of single tokens are not read.'
        )
    return sentences


def frame_records(name: str, frame: Any) -> Records:
    """Return the rows of a pandas DataFrame or a Hugging Face data set, with its labels named."""
    if hasattr(frame, "features") and hasattr(frame, "to_list"):
        names = {key: getattr(kind, "names", ()) for key, kind in frame.features.items()}
        return enumerate((with_label_names(row, names) for row in frame.to_list()), 1)
    if not hasattr(frame, "columns") or not hasattr(frame, "to_json"):
        raise InputError(
            f"{name} is a {type(frame).__name__}. Pass a file's path, a pandas DataFrame, or one "
            "split of a Hugging Face data set."
        )
    if not frame.columns.is_unique:
        raise InputError(f"{name}: several columns have the same name. Rename one.")
    frame = frame.reset_index() if frame.index.name not in (None, *frame.columns) else frame
    try:
        rows = frame.to_json(orient="records", date_format="iso", double_precision=15)
    except (UnicodeError, OverflowError) as error:
        raise InputError(f"{name} has a cell that is not valid Unicode text: {error}.") from error
    return enumerate(json.loads(rows), 1)


def with_label_names(row: dict[str, Any], names: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """Return a row with names in place of the numbers that a Hugging Face data set stores."""
    return row | {
        key: labels[row[key]] for key, labels in names.items() if row[key] in range(len(labels))
    }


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
