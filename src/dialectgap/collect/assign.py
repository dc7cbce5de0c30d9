"""Start a collection: allocate the sentences and write the workbooks."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from dialectgap.collect.allocation import confounds, deal, read_allocation, shuffled
from dialectgap.collect.collection import (
    FILE,
    WORKBOOKS,
    Collection,
    find_sentences,
    load,
    one_line,
    save,
)
from dialectgap.collect.informants import read_informants
from dialectgap.collect.wording import LANGUAGES, choose_wording, english_name, usual_change_types
from dialectgap.collect.workbook import workbook_bytes
from dialectgap.data import release
from dialectgap.data.xnlivar import SETS
from dialectgap.errors import InputError, counted, quoted
from dialectgap.progress import progress
from dialectgap.storage.files import replace_file, sole_writer
from dialectgap.storage.writing import XLSX_CELL_CHARACTERS, fits_delimited
from dialectgap.tasks.benchmark import Benchmark

log = logging.getLogger(__name__)

_AUTHORSHIP = ("dialect", "informant", "change_type")


@dataclass(frozen=True, kw_only=True)
class Design:
    """The options of `collect assign`."""

    informants: Path
    allocation: Path | None = None
    encoding: str | None = None
    shared: int = 0
    every_dialect: bool = False
    limit: int | None = None
    seed: int = 0
    language: str | None = None
    guidelines: str | None = None
    change_types: tuple[str, ...] = ()
    rewrites: int = 3


def assign(benchmark: Benchmark, design: Design, folder: Path) -> tuple[Collection, list[str]]:
    """Write the collection and the workbooks that it lacks; return it and who got a new one.

    Raises InputError, before writing anything, for a bad table or for a folder whose workbooks
    the new design would not fit.
    """
    collection = _plan(benchmark, design)
    choose_wording(collection.language, design.guidelines)  # Fails before anything is written.
    (folder / WORKBOOKS).mkdir(parents=True, exist_ok=True)
    with sole_writer(folder / ".lock"):
        if (folder / FILE).exists():
            earlier = load(folder)
            _check_extends(earlier, collection, folder)
            language = collection.language or earlier.language
            collection = collection.model_copy(update={"language": language})
        wording = choose_wording(collection.language, design.guidelines)
        save(collection, folder)
        paths = {i.id: folder / WORKBOOKS / f"{i.id}.xlsx" for i in collection.informants}
        new = [i for i in collection.informants if not paths[i.id].exists()]
        with progress("Writing", len(new), "workbooks") as advance:
            for informant in new:
                content = workbook_bytes(collection, informant, wording, design.rewrites)
                replace_file(paths[informant.id], content)
                advance(1)
    if len(new) < len(collection.informants):
        log.info("Kept workbooks keep their wording. Delete one that is unsent to write it anew.")
    if kept := sorted({name for i in collection.informants for name in i.demographics}):
        log.info(f"{FILE} keeps these details of each informant: {', '.join(kept)}.")
    if design.guidelines is None and collection.language not in LANGUAGES:
        log.info("The workbooks are in English. --guidelines takes es, eu or your own text file.")
    if wording.credit:
        log.info("The guidelines are model-written: have a speaker read them before you send them.")
    for message in confounds(collection.informants):
        log.warning(message)
    return collection, [informant.id for informant in new]


def _plan(benchmark: Benchmark, design: Design) -> Collection:
    if design.allocation and (design.shared or design.every_dialect or design.limit):
        raise InputError("--allocation takes the place of --shared, --every-dialect and --limit.")
    whole = replace(benchmark, variants=(), ablations={})
    chosen = whole if design.limit is None else whole.sample(design.limit, design.seed)
    standard = tuple(
        replace(e, columns={name: v for name, v in e.columns.items() if name not in _AUTHORSHIP})
        for e in chosen.standard
    )
    # What `build` could not write is refused now, not after the informants have done their work.
    cells = (cell for e in standard for cell in (*e.texts, e.id, e.source, *e.columns.values()))
    if unfit := next((cell for cell in cells if not fits_delimited(cell, "\t")), None):
        raise InputError(
            f"{benchmark.name}: {quoted(unfit)} has a carriage return, or both a tab and a line "
            "break. Put spaces in their place."
        )
    sentences = find_sentences(standard)
    for name, sentence in sentences.items():
        if len(sentence.text) > XLSX_CELL_CHARACTERS:
            raise InputError(
                f"Sentence {name} has {len(sentence.text):,} characters; a spreadsheet's cell "
                f"holds {XLSX_CELL_CHARACTERS:,}. Shorten it, or remove it."
            )

    informants = read_informants(design.informants, design.encoding)
    if design.allocation:
        given = read_allocation(design.allocation, design.encoding, informants, sentences, standard)
    else:
        given = deal(
            sentences,
            informants,
            shared=design.shared,
            every_dialect=design.every_dialect,
            seed=design.seed,
        )
    if idle := [name for name, theirs in given.items() if not theirs]:
        log.warning(f"The allocation has no sentence, and so no workbook, for {', '.join(idle)}.")
    if left := len(sentences.keys() - set().union(*given.values())):
        log.info(f"The allocation gives {counted(left, 'sentence')} to nobody.")

    language = (design.language or benchmark.language or "").partition("-")[0].lower() or None
    types = (english_name(one_line(name)) for name in design.change_types)
    return Collection(
        origin=f"a sample of {benchmark.name}" if chosen.sampling else benchmark.name,
        language=language,
        notes=(*benchmark.notes, *([release.LICENCE] if benchmark.name in SETS else [])),
        task=benchmark.task,
        change_types=tuple(dict.fromkeys(filter(None, types))) or usual_change_types(language),
        informants=tuple(
            # Shuffled for each person: a file's order often gives its labels away.
            i.model_copy(update={"sentences": tuple(shuffled(given[i.id], design.seed, i.id))})
            for i in informants
            if given[i.id]
        ),
        standard=standard,
    )


def _check_extends(old: Collection, new: Collection, folder: Path) -> None:
    """Allow a late informant or a corrected label, but nothing that a sent workbook would miss."""
    planned = {informant.id: set(informant.sentences) for informant in new.informants}
    moved = [i.id for i in old.informants if planned.get(i.id) != set(i.sentences)]
    if old.key != new.key:
        difference = "has other sentences"
    elif moved:
        difference = f"gives {moved[0]} {'other' if moved[0] in planned else 'some'} sentences"
    elif set(old.change_types) != set(new.change_types):
        difference = "has other change types"
    else:
        return
    raise InputError(
        f"{folder} holds a collection that {difference}, and its workbooks may be in use. "
        "Keep everyone in the table with their sentences, with --allocation if need be, or choose "
        "another --out."
    )
