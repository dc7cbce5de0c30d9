"""The folder of a fix: its normaliser, the hashes of what that learned from, and its card."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dialectgap.adapting.material import Material
from dialectgap.data.catalogue.entries import ENTRIES
from dialectgap.data.notes import NO_LABELS
from dialectgap.errors import InputError, counted
from dialectgap.report.adaptation import Adaptation
from dialectgap.rewriters.normaliser.normaliser import MODEL_FILE
from dialectgap.runs.adaptation import RECORD, WORD_LIST, AdaptationRecord, read_adaptation_record
from dialectgap.storage.files import replace_file, sole_writer
from dialectgap.storage.markdown import escape
from dialectgap.storage.text import read_text
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.learned import LEARNED, save_learned

log = logging.getLogger(__name__)

_LOCK, _CARD, _LICENCE = ".lock", "README.md", "licence.txt"


@contextmanager
def holding_normaliser(folder: Path, material: Material) -> Iterator[AdaptationRecord]:
    """Lock a folder that has this material's normaliser, which is learned if need be.

    A stored one is never replaced, since its word list may have been corrected. Raises InputError
    if the folder holds anything else, or the pairs cannot be learned from.
    """
    origin, pairs = material.benchmark.name, len(material.pairs)
    record = AdaptationRecord(origin=origin, pairs=pairs, data=material.fingerprint())
    _check(folder, record)
    # Before the folder is made, so that pairs that are refused leave nothing behind.
    new = None if (folder / MODEL_FILE).exists() else material.learn()
    folder.mkdir(parents=True, exist_ok=True)
    with sole_writer(folder / _LOCK):
        stored = _check(folder, record)
        if stored is None:
            record.save(folder)
        save_learned(folder, material.hashes)
        if new:
            new.save(folder)
        else:
            log.info(f"{folder} already has this normaliser, and its word list is kept.")
        yield stored or record


def _check(folder: Path, wanted: AdaptationRecord) -> AdaptationRecord | None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out {folder} is a file. Name a new folder.")
    if (stored := read_adaptation_record(folder)) is None:
        if {entry.name for entry in folder.glob("*")} - {_LOCK, f"{RECORD}.part", ".DS_Store"}:
            raise InputError(f"{folder} holds other files. Choose a new folder as --out.")
    elif stored.data != wanted.data:
        raise InputError(
            f"{folder} holds a normaliser that was learned from other text "
            f"({counted(stored.pairs, 'pair')} of {stored.origin}). Choose another --out."
        )
    return stored


def kept_licence(folder: Path, licence: str | None) -> str | None:
    """Store a stated licence in a locked folder, or else return the one that was stated before."""
    file = folder / _LICENCE
    if licence is not None:
        replace_file(file, f"{licence}\n".encode())
    return read_text(file).strip() if file.exists() else None


def credit_for(benchmark: Benchmark, licence: str | None) -> str:
    """Return a paragraph of Markdown on the terms of a benchmark's text and of the user's own."""
    parts = []
    if entry := ENTRIES.get(benchmark.name):
        parts = [
            f"The pairs are under {entry.licence}.",
            entry.source.credit if entry.source else "",
        ]
    parts.append(f"Licence, as its maker states it: {licence}" if licence else "")
    unknown = "No licence was stated for the data. Find out its terms before you share this folder."
    return escape(" ".join(filter(None, parts)) or unknown)


def write_card(folder: Path, material: Material, found: Adaptation, credit: str) -> None:
    """Write the README that goes with the folder when it is shared."""
    dialects = ", ".join(sorted({pair.dialect for pair in material.pairs}))
    source = f"{counted(found.pairs, 'pair')} of sentences from {found.learned_from} ({dialects})"
    if material.standard_text:
        source += f", and {counted(len(material.standard_text), 'line')} of other standard text"
    measured = [f"With {found.system}. {found.notes[0]}"] if found.system else []
    blocks = [
        f"# A normaliser for {escape(found.learned_from)}",
        "It rewrites dialect text in the standard language. `dialectgap adapt` learned it from "
        f"{escape(source)}.",
        '```python\nfrom dialectgap import Normaliser\n\nfix = Normaliser.load("FOLDER")\n```',
        f"A speaker can correct its word list, `{WORD_LIST}`. `{LEARNED}` tells `dialectgap "
        "evaluate` which sentences it must not be scored on.",
        "## Does it help?",
        *map(escape, [*measured, found.conclusion]),
        "## Licence",
        "This folder holds words and sentences of the data, so the data's terms apply to it.",
        credit,
        # A set that `collect` built has its credit here.
        *(escape(note) for note in material.benchmark.notes if note != NO_LABELS),
    ]
    replace_file(folder / _CARD, ("\n\n".join(blocks) + "\n").encode())
