"""The folder of a fix: its normaliser, the hashes of what that learned from, and its card."""

import logging

from dialectgap.adapting.raw_text import RawText
from dialectgap.adapting.training_pairs import TrainingPairs
from dialectgap.data.catalogue.entries import ENTRIES
from dialectgap.errors import InputError, counted
from dialectgap.report.adaptation import Adaptation, source_of, unpaired_findings
from dialectgap.rewriters.normaliser.learning import CREDIT
from dialectgap.rewriters.normaliser.normaliser import MODEL_FILE, Normaliser
from dialectgap.runs.adaptation import RECORD, WORD_LIST, AdaptationRecord, read_adaptation_record
from dialectgap.storage.folder import OutputFolder
from dialectgap.storage.markdown import escape
from dialectgap.storage.model_folder import LEARNED, read_learned, save_learned
from dialectgap.storage.text import read_text
from dialectgap.tasks.benchmark import Benchmark

log = logging.getLogger(__name__)

_CARD, _NEW_CARD, LICENCE = "README.md", "README.new.md", "licence.txt"


def store_normaliser(
    out: OutputFolder, training: TrainingPairs | RawText
) -> tuple[AdaptationRecord, bool]:
    """Learn a normaliser into a locked folder. Return its record, and whether it is a new one.

    A stored one is never replaced, since its word list may have been corrected. Raises InputError
    if that does not load, if the folder holds anything else, or if the pairs are unusable.
    """
    folder = out.path
    out.require_empty_or(RECORD)
    record = read_adaptation_record(folder) or training.record()
    if record.data != training.fingerprint():
        raise InputError(
            f"{folder} holds a normaliser that was learned from other text "
            f"({source_of(record)}). Choose another --out."
        )
    if is_new := not (folder / MODEL_FILE).exists():
        out.check([WORD_LIST])
        normaliser = training.learn()
        record.save(folder)
        normaliser.save(folder)
    else:
        Normaliser.load(folder)
        log.info(f"{folder} already has this normaliser, and its word list is kept.")
    listed = read_learned(folder / LEARNED if (folder / LEARNED).exists() else None)
    if not training.hashes <= listed:
        save_learned(folder, training.hashes | listed)
    return record, is_new


def store_licence(out: OutputFolder, licence: str | None) -> str | None:
    """Store a stated licence in a locked folder, or else return the one that was stated before."""
    file = out.path / LICENCE
    stored = read_text(file).strip() if file.exists() else None
    if licence is None or licence == stored:
        return stored
    if not out.may_replace(LICENCE):
        out.set_aside([LICENCE])
    out.write({LICENCE: f"{licence}\n".encode()})
    return licence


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


def write_card(
    out: OutputFolder, training: TrainingPairs | RawText, found: Adaptation, credit: str
) -> None:
    """Write the README that goes with the folder. One that was edited stays, beside the new one."""
    if CREDIT in read_text(out.path / MODEL_FILE):  # A normaliser of format 1 has no such words.
        credit += f"\n\n{escape(CREDIT)}"
    card = _card(training, found, credit).encode()
    if out.may_replace(_CARD):
        out.write({_CARD: card})
    if card in (out.path / _CARD).read_bytes():
        out.remove([_NEW_CARD])
        return
    if not out.may_replace(_NEW_CARD):
        out.set_aside([_NEW_CARD])
    out.write({_NEW_CARD: card})
    log.warning(
        f"{out.path / _CARD} may have your edits, so it is kept. The card with the present "
        f"figures is {_NEW_CARD}: merge the two before you share the folder."
    )


def _card(training: TrainingPairs | RawText, found: Adaptation, credit: str) -> str:
    if isinstance(training, RawText):
        source = (
            f"{source_of(found)}. There were no pairs, so each replacement is a guess "
            "from a word's spelling, frequency and neighbours"
        )
    else:
        names = ", ".join(sorted({pair.dialect for pair in training.pairs}))
        source = f"{counted(found.pairs, 'pair')} of sentences from {found.learned_from} ({names})"
        if training.standard_text:
            source += f", and {counted(len(training.standard_text), 'line')} of other standard text"
    measured = [f"With {found.system}. {found.notes[0]}"] if found.gain else []
    blocks = [
        f"# A normaliser for {escape(found.learned_from)}",
        "It rewrites dialect text in the standard language. `dialectgap adapt` learned it from "
        f"{escape(source)}.",
        '```python\nfrom dialectgap import Normaliser\n\nfix = Normaliser.load("FOLDER")\n```',
        f"A speaker can correct its word list, `{WORD_LIST}`. `{LEARNED}` tells `dialectgap "
        "evaluate` which sentences it must not be scored on.",
        "## Does it help?",
        *map(escape, [*measured, found.conclusion, *unpaired_findings(found)]),
        "## Licence",
        "This folder holds words and sentences of the data, so the data's terms apply to it.",
        credit,
        # A set that `collect` built has its credit here.
        *map(escape, training.benchmark.notes),
    ]
    return "\n\n".join(blocks) + "\n"
