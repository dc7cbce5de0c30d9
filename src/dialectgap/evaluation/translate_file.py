"""Translate the text columns of a table, to make a training set or a parallel test set."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from pydantic import TypeAdapter

from dialectgap.data.columns import QUESTIONS, USUAL_NAMES
from dialectgap.errors import InputError, counted, quoted
from dialectgap.evaluation.translated_cells import TranslatedCells
from dialectgap.rewriters.translators.memory import engine_key, faults, translate_once
from dialectgap.rewriters.translators.opening import open_translator
from dialectgap.rewriters.translators.options import Translate
from dialectgap.rewriters.translators.protocol import Translation
from dialectgap.runs.writer import LOCK, TRANSLATIONS
from dialectgap.storage.files import StrPath, read_versioned, replace_file, sole_writer
from dialectgap.storage.hashing import digest, file_digest
from dialectgap.storage.lines import plain_table
from dialectgap.storage.tables import TextTable, read_table
from dialectgap.storage.text import Encodings, check_encodings
from dialectgap.storage.writing import table_bytes

log = logging.getLogger(__name__)

FORMAT = 1
_CARD = "card.json"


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


def translate_file(
    file: StrPath,
    options: Translate,
    out: StrPath,
    *,
    columns: Sequence[str] = (),
    encoding: Encodings = None,
) -> Path:
    """Write a table with its text columns translated and all else kept, and return its path.

    The work is kept in the folder `OUT.translation`. Raises InputError for bad input or an `out`
    that holds something else, and IncompleteError if the engine stopped; calling again resumes.
    """
    path, out = Path(file), Path(out)
    if options.source is None and not options.is_normaliser:
        raise InputError(f"Name the language of {path}, with --from.")
    check_encodings(encoding, [path])
    expected = {*USUAL_NAMES, *QUESTIONS, *columns}
    table = plain_table(path, expected, encoding) or read_table(path, expected, encoding=encoding)
    chosen = TranslatedCells(table, columns)
    kept = chosen.kept
    log.info(
        f"Translating {', '.join(table.header[at] for at in chosen.columns)}"
        + (
            f"; keeping {', '.join(kept[:8])}{', …' * bool(kept[8:])}. --column chooses."
            if kept
            else "."
        )
    )
    work = out.with_name(f"{out.name}.translation")
    _check_output(path, out, work)
    translator = open_translator(options)
    source = options.source or "dialect"
    rows = [cells for _, cells in table.rows]
    job = digest([table.header, rows, chosen.columns, engine_key(translator, source)])

    work.mkdir(parents=True, exist_ok=True)
    with sole_writer(work / LOCK):
        card = _read_card(work / _CARD)
        if card and out.exists() and card.job == job:
            log.info(f"{out} was translated already, and is left as it is.")
        else:
            _check_unedited(out, card)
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
                warnings=tuple(_warning(table, chosen, *found) for found in faults(made).items()),
            )
            # In this order, no crash leaves an older output beside the new card.
            out.unlink(missing_ok=True)
            replace_file(work / _CARD, TypeAdapter(_Card).dump_json(card, indent=2))
            replace_file(out, content)
    for warning in card.warnings:
        log.warning(warning)
    return out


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
    table: TextTable, chosen: TranslatedCells, made: Mapping[str, Translation]
) -> list[dict[str, str]]:
    names: list[str] = []
    for position, name in enumerate(table.header, 1):
        unique = name
        while unique in names:  # GLUE's files have several columns named "null".
            unique += f"_{position}"
        names.append(unique)
    texts = {text: translation.text for text, translation in made.items()}
    return [dict(zip(names, chosen.translated(row, texts), strict=True)) for _, row in table.rows]


def _warning(table: TextTable, chosen: TranslatedCells, fault: str, texts: set[str]) -> str:
    hits = [(number, text) for number, text in chosen.texts() if text in texts]
    return (
        f"The translation is {fault} in {counted(len(hits), 'cell')}. The first is from "
        f"{table.name}, row {hits[0][0]}: {quoted(hits[0][1])}."
    )
