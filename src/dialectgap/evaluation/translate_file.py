"""Translate the text columns of a table, to make a training set or a parallel test set."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from pydantic import TypeAdapter

from dialectgap.data.columns import (
    ANSWERS,
    QUESTIONS,
    ROLES,
    USUAL_NAMES,
    option_columns,
    options_in,
    text_columns,
)
from dialectgap.errors import InputError, counted, quoted
from dialectgap.rewriters.translators.opening import open_translator
from dialectgap.rewriters.translators.options import Translate
from dialectgap.rewriters.translators.translator import (
    Translation,
    engine_key,
    faults,
    translate_once,
)
from dialectgap.runs.resuming import Call
from dialectgap.runs.run import TRANSLATIONS
from dialectgap.storage.cells import listed_in
from dialectgap.storage.files import StrPath, digest, file_digest, read_versioned, replace_file
from dialectgap.storage.folder import OutputFolder
from dialectgap.storage.tables import TextTable, plain_table, read_table
from dialectgap.storage.text import Encodings, check_encodings
from dialectgap.storage.writing import table_bytes
from dialectgap.tasks.choice import LETTERS, ChoiceTask

log = logging.getLogger(__name__)

FORMAT = 1
_CARD = "card.json"
_MOST_CODES = 3


@dataclass(frozen=True)
class _Card:
    """The record of how an output file was made."""

    format: int
    source: str
    target: str
    route: str
    identity: Mapping[str, str | int]
    job: str
    """A hash of the input's cells, the chosen columns and the engine."""
    output: str
    """The SHA-256 of the file as it was written."""
    warnings: tuple[str, ...]


class _Cells:
    """The cells to translate: those of the named columns, or else of the usual ones.

    Raises InputError if there are none.
    """

    def __init__(self, table: TextTable, names: Sequence[str]) -> None:
        self._table = table
        self._options: tuple[int, ...] = ()
        with suppress(InputError):
            self._options = option_columns(table, None)
        self._list = None if self._options[1:] else next(iter(self._options), None)
        self.columns = sorted({*map(self._named, names)} or self._usual())
        self._gold = self._gold_as_text()

    @property
    def kept(self) -> list[str]:
        """The names of the columns that stay as they are."""
        changed = {*self.columns, self._gold}
        return [name for at, name in enumerate(self._table.header) if name and at not in changed]

    def texts(self) -> Iterator[tuple[int, str]]:
        """Yield each text to translate, with its row's number."""
        for number, cells in self._table.rows:
            for at in self.columns:
                texts = listed_in(cells[at]) if at == self._list else [cells[at]]
                yield from ((number, text) for text in texts)

    def translated(self, cells: Sequence[str], made: Mapping[str, str]) -> list[str]:
        """Return a row with the translations in place."""
        row = list(cells)
        for at in self.columns:
            if at == self._list:
                options = [made[option] for option in listed_in(cells[at])]
                row[at] = json.dumps(options, ensure_ascii=False)
            else:
                row[at] = made[cells[at]]
        if self._gold is not None and (option := self._option(cells, self._gold)):
            row[self._gold] = made[option]
        return row

    def _named(self, name: str) -> int:
        is_list = self._table.find([name], lists=True) == self._list
        return self._table.column([name], "Check --column.", lists=is_list)

    def _usual(self) -> set[int]:
        table, usual = self._table, set[int]()
        with suppress(InputError):
            usual.update(text_columns(table))
        if self._options or not usual:
            found = (table.find([name]) for name in QUESTIONS)
            questions = {at for at in found if at is not None and not self._holds_codes(at)}
            # A premise without options is half of an NLI item, whose other half must be named.
            if self._options or table.find(ANSWERS, lists=True) is not None:
                usual |= questions
        if not usual:
            raise InputError(
                f"{table.name}: no text columns. Expected premise and hypothesis, sentence1 and "
                f"sentence2, text, or a question with options or an answer. Found: "
                f"{table.columns_found()}. Name each with --column."
            )
        return usual.union(self._options)

    def _holds_codes(self, at: int) -> bool:
        """Tell whether a column repeats a few single words, as COPA's `cause` and `effect` do."""
        values = {cells[at] for _, cells in self._table.rows}
        few = len(values) <= min(_MOST_CODES, len(self._table.rows) - 1)
        return few and all(value.isascii() and value.isalpha() for value in values)

    def _gold_as_text(self) -> int | None:
        """Return the gold column if it repeats an option, since it must then change with it."""
        table = self._table
        if not self._options or not set(self._options) <= set(self.columns):
            return None
        if (at := table.find((*ANSWERS, *ROLES["label"]), lists=True)) is None:
            return None
        repeats = sum(bool(self._option(cells, at)) for _, cells in table.rows)
        return at if 2 * repeats > len(table.rows) else None

    def _option(self, cells: Sequence[str], at: int) -> str | None:
        """Return the option of a row whose text is in one of its cells."""
        options = tuple(options_in(cells, self._options)[: len(LETTERS)])
        letter = ChoiceTask((), len(options)).by_text(cells[at], options)
        return letter and options[LETTERS.index(letter)]


def translate_file(
    file: StrPath,
    options: Translate,
    out: StrPath,
    *,
    columns: Sequence[str] = (),
    encoding: Encodings = None,
    fresh: bool = False,
    reuse: bool = False,
) -> Path:
    """Write a table with its text columns translated and all else kept, and return its path.

    The work is kept in the folder `OUT.translation`. A server is asked again on each call, unless
    the same call was interrupted or `reuse` is set. `fresh` asks any engine again.

    Raises InputError for bad input or an `out` that holds something else, and IncompleteError if
    the engine stopped; calling again resumes.
    """
    path, out = Path(file), Path(out)
    if options.source is None and not options.is_normaliser:
        raise InputError(f"Name the language of {path}, with --from.")
    check_encodings(encoding, [path])
    expected = {*USUAL_NAMES, *QUESTIONS, *columns}
    table = plain_table(path, expected, encoding) or read_table(path, expected, encoding=encoding)
    chosen = _Cells(table, columns)
    names = ", ".join(table.header[at] for at in chosen.columns)
    kept = ", ".join(chosen.kept[:8]) + (", …" if chosen.kept[8:] else "")
    log.info(f"Translating {names}" + (f"; keeping {kept}. --column chooses." if kept else "."))
    work = work_folder(out)
    _check_output(path, out, work)
    translator = open_translator(options)
    source = options.source or "dialect"
    rows = [cells for _, cells in table.rows]
    job = digest([table.header, rows, chosen.columns, engine_key(translator, source)])

    with OutputFolder(work).locked():
        card, call = _read_card(work / _CARD), Call(work, job)
        is_served = options.base_url is not None
        trusted = not fresh and (reuse or not is_served)
        resumes = not fresh and call.was_interrupted()
        if card and card.job == job and out.exists() and trusted and not resumes:
            log.info(f"{out} was translated already, and is left as it is.")
        else:
            _check_unedited(out, card)
            with call.working([TRANSLATIONS], keep=trusted or resumes):
                texts = (text for _, text in chosen.texts())
                made = translate_once(translator, texts, source, work / TRANSLATIONS)
                content = table_bytes(out, _translated(table, chosen, made))
                _check_unedited(out, card)  # Hours may have passed.
                card = _Card(
                    format=FORMAT,
                    source=source,
                    target=translator.options.target,
                    route=translator.version(source),
                    identity=translator.identity,
                    job=job,
                    output=sha256(content).hexdigest(),
                    warnings=tuple(
                        _warning(table, chosen, *found) for found in faults(made).items()
                    ),
                )
                _write(out, content, work, card, keep_earlier=fresh or is_served)
    for warning in card.warnings:
        log.warning(warning)
    return out


def work_folder(out: Path) -> Path:
    """Return the folder that keeps the translations for an output file."""
    return out.with_name(f"{out.name}.translation")


def _write(out: Path, content: bytes, work: Path, card: _Card, *, keep_earlier: bool) -> None:
    # In this order, no crash leaves an older output beside the new card.
    if keep_earlier and out.exists():
        OutputFolder(work).set_aside([out.rename(work / f"earlier-{out.name}").name])
    out.unlink(missing_ok=True)
    replace_file(work / _CARD, TypeAdapter(_Card).dump_json(card, indent=2))
    replace_file(out, content)


def _check_output(path: Path, out: Path, work: Path) -> None:
    if out.exists() and out.samefile(path):
        raise InputError(f"{out} is the file to translate. Choose another --out.")
    if out.is_dir():
        raise InputError(f"{out} is a folder. --out names a file.")
    table_bytes(out, [{"text": ""}])  # Refuses a format that cannot be written, before any work.
    if not work.exists():
        _check_unedited(out, None)


def _check_unedited(out: Path, card: _Card | None) -> None:
    if out.exists() and (card is None or card.output != file_digest(out)):
        foreign = "already exists and was not written by this command"
        cause = "was edited after its translation" if card else foreign
        raise InputError(f"{out} {cause}. Move it away, or choose another --out.")


def _read_card(path: Path) -> _Card | None:
    remedy = "Delete it and the output file; the translations are kept."
    return read_versioned(path, _Card, FORMAT, remedy) if path.exists() else None


def _translated(
    table: TextTable, chosen: _Cells, made: Mapping[str, Translation]
) -> list[dict[str, str]]:
    names: list[str] = []
    for position, name in enumerate(table.header, 1):
        unique = name
        while unique in names:  # GLUE's files have several columns named "null".
            unique += f"_{position}"
        names.append(unique)
    texts = {text: translation.text for text, translation in made.items()}
    return [dict(zip(names, chosen.translated(row, texts), strict=True)) for _, row in table.rows]


def _warning(table: TextTable, chosen: _Cells, fault: str, texts: set[str]) -> str:
    hits = [(number, text) for number, text in chosen.texts() if text in texts]
    return (
        f"The translation is {fault} in {counted(len(hits), 'cell')}. The first is from "
        f"{table.name}, row {hits[0][0]}: {quoted(hits[0][1])}."
    )
