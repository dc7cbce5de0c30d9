"""Start a collection: allocate the sentences and write the workbooks."""

import logging
from dataclasses import replace
from pathlib import Path

from dialectgap.collect.allocation import Design, confounds, deal, read_allocation, shuffled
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
from dialectgap.collect.wording import LANGUAGES, built_in, choose_wording, english_name
from dialectgap.collect.workbook import workbook_bytes
from dialectgap.data.catalogue.entries import ENTRIES
from dialectgap.data.notes import NO_LABELS
from dialectgap.errors import InputError, counted, quoted
from dialectgap.progress import progress
from dialectgap.storage.files import replace_file, sole_writer
from dialectgap.storage.writing import XLSX_CELL_CHARACTERS, fits_delimited
from dialectgap.tasks.benchmark import Benchmark

log = logging.getLogger(__name__)

_AUTHORSHIP = ("dialect", "informant", "change_type")


def assign(benchmark: Benchmark, design: Design, folder: Path) -> tuple[Collection, list[str]]:
    """Write the collection and its missing workbooks. Return it, and the ids of the new ones.

    Raises InputError, before writing anything, for a bad table or if the folder has workbooks
    that do not match the new design.
    """
    collection = _plan(benchmark, design)
    if (folder / FILE).exists() and not collection.language:
        collection = collection.model_copy(update={"language": load(folder).language})
    wording = choose_wording(collection.language, design.guidelines)
    (folder / WORKBOOKS).mkdir(parents=True, exist_ok=True)
    with sole_writer(folder / ".lock"):
        if (folder / FILE).exists():
            _check_extends(load(folder), collection, folder)
        save(collection, folder)
        paths = {i.id: folder / WORKBOOKS / f"{i.id}.xlsx" for i in collection.informants}
        new = [i for i in collection.informants if not paths[i.id].exists()]
        with progress("Writing", len(new), "workbooks") as advance:
            for informant in new:
                content = workbook_bytes(collection, informant, wording, design.rewrites)
                replace_file(paths[informant.id], content)
                advance(1)
    if len(new) < len(collection.informants):
        log.info("Existing workbooks were not changed. To write one again, delete it first.")
    if not collection.task.has_classes:
        first = collection.task.fields[0]
        log.info(f"Informants rewrite only {first}. Other texts, options and gold answers stay.")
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
    if (first := benchmark.task.fields[0]) in benchmark.task.asking.untranslated:
        raise InputError(
            f'{benchmark.name}: informants rewrite the first text, but "{first}" is listed as '
            "untranslated. Put another one first in columns.texts."
        )
    if not benchmark.labelled:
        log.warning(f"{NO_LABELS} If the table has labels, name their column with --label-column.")
    notes = [note for note in benchmark.notes if note != NO_LABELS]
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
        given = read_allocation(design.allocation, design.encoding, informants, standard)
    else:
        given = deal(sentences, informants, design)
    if idle := [name for name, theirs in given.items() if not theirs]:
        log.warning(f"The allocation has no sentence, and so no workbook, for {', '.join(idle)}.")
    if left := len(sentences.keys() - set().union(*given.values())):
        log.info(f"The allocation gives {counted(left, 'sentence')} to nobody.")

    language = (design.language or benchmark.language or "").partition("-")[0].lower() or None
    types = filter(None, (english_name(one_line(name)) for name in design.change_types))
    source = ENTRIES[benchmark.name].source if benchmark.name in ENTRIES else None
    return Collection(
        origin=f"a sample of {benchmark.name}" if chosen.sampling else benchmark.name,
        language=language,
        notes=(*notes, *([source.credit] if source else [])),
        task=benchmark.task,
        change_types=tuple(dict.fromkeys(types)) or built_in(language).usual_change_types,
        informants=tuple(
            # Shuffled for each person: a file's order often gives its labels away.
            i.model_copy(update={"sentences": tuple(shuffled(given[i.id], design.seed, i.id))})
            for i in informants
            if given[i.id]
        ),
        standard=standard,
    )


def _check_extends(old: Collection, new: Collection, folder: Path) -> None:
    """Allow a new informant or a corrected label, but no change that affects a sent workbook."""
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
