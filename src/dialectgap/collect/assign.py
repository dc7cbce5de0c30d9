"""Start a collection: choose what is sent and published, allocate it, and write the workbooks."""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dialectgap.collect.collection import (
    FILE,
    WORKBOOKS,
    Collection,
    Informant,
    load,
    one_line,
    save,
)
from dialectgap.collect.informants import (
    Design,
    confounds,
    deal,
    read_allocation,
    read_informants,
    shuffled,
)
from dialectgap.collect.workbook import (
    LANGUAGES,
    built_in,
    choose_wording,
    english_name,
    workbook_bytes,
)
from dialectgap.data.catalogue.entries import ENTRIES
from dialectgap.errors import InputError, counted, quoted, suggestion
from dialectgap.progress import progress
from dialectgap.storage.folder import OutputFolder
from dialectgap.storage.text import column_key
from dialectgap.storage.writing import XLSX_CELL_CHARACTERS, fits_delimited
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, field_name
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

_AUTHORSHIP = {"dialect", "informant", "change_type"}
_DEMOGRAPHICS = {name for wording in LANGUAGES.values() for name in wording.demographics}


def assign(benchmark: Benchmark, design: Design, out: Path) -> tuple[Collection, list[str]]:
    """Write the collection and its missing workbooks. Return it, and the ids of the new ones.

    Raises InputError, before writing anything, for a bad table or if the folder has workbooks
    that do not match the new design.
    """
    benchmark.task.check_use("collect")
    folder = OutputFolder(out)
    with folder.locked():
        old = load(out) if (out / FILE).exists() else None
        collection = _plan(benchmark, design, old)
        wording = choose_wording(collection.language, design.guidelines)
        if old:
            _check_extends(old, collection, out)
        else:
            _check_ids_hide_labels(collection.standard)
        save(collection, folder)
        names = {i.id: f"{WORKBOOKS}/{i.id}.xlsx" for i in collection.informants}
        new = [i for i in collection.informants if not (out / names[i.id]).exists()]
        with progress("Writing", len(new), "workbooks") as advance:
            for informant in new:
                content = workbook_bytes(collection, informant, wording, design.rewrites)
                folder.write({names[informant.id]: content})
                advance(1)
    if len(new) < len(collection.informants):
        log.info("Existing workbooks were not changed. To write one again, delete it first.")
    if len(fields := collection.task.fields) > 1:
        sent = ", ".join(fields[position] for position in collection.rewritten)
        log.info(f"Informants rewrite {sent}. --rewrite-only chooses among the texts.")
    if design.guidelines is None and collection.language not in LANGUAGES:
        log.info("The workbooks are in English. --guidelines takes es, eu or your own text file.")
    if wording.credit:
        log.info("The guidelines are model-written: have a speaker read them before you send them.")
    for message in confounds(collection.informants):
        log.warning(message)
    return collection, [informant.id for informant in new]


def _plan(benchmark: Benchmark, design: Design, old: Collection | None) -> Collection:
    """Return the collection. The language and the texts to rewrite default to those of `old`."""
    if design.allocation and (design.shared or design.every_dialect or design.limit):
        raise InputError("--allocation takes the place of --shared, --every-dialect and --limit.")
    if not benchmark.labelled:
        log.warning(
            "These sentences have no labels, so the rewrites will show how often answers change, "
            "and not the gap. If the table has labels, name their column with --label-column."
        )
    for doubt in benchmark.doubts:
        log.warning(doubt.message)
    whole = replace(benchmark, variants=(), ablations={})
    chosen = whole if design.limit is None else whole.sample(design.limit, design.seed)
    informants = read_informants(design.informants, design.encoding)
    standard, informants = _without_private_columns(chosen.standard, informants, design)
    rewritten = _texts_to_rewrite(benchmark.task, design.rewrite_only)
    if old and not design.rewrite_only and old.task.fields == benchmark.task.fields:
        rewritten = old.rewritten
    code = design.language or benchmark.language or (old and old.language) or ""
    language = code.partition("-")[0].lower() or None
    types = filter(None, (english_name(one_line(name)) for name in design.change_types))
    source = ENTRIES[benchmark.name].source if benchmark.name in ENTRIES else None
    collection = Collection(
        origin=f"a sample of {benchmark.name}" if chosen.sampling else benchmark.name,
        language=language,
        notes=(*benchmark.notes, *([source.credit] if source else [])),
        task=benchmark.task,
        rewritten=rewritten,
        change_types=tuple(dict.fromkeys(types)) or built_in(language).usual_change_types,
        informants=(),
        standard=standard,
    )
    _check_cells(collection)

    if design.allocation:
        given = read_allocation(design.allocation, design.encoding, informants, collection)
    else:
        given = deal(collection.sentences, informants, design)
    if idle := [name for name, theirs in given.items() if not theirs]:
        log.warning(f"The allocation has no sentence, and so no workbook, for {', '.join(idle)}.")
    if left := len(collection.sentences.keys() - set().union(*given.values())):
        log.info(f"The allocation gives {counted(left, 'sentence')} to nobody.")
    allocated = (
        # Shuffled for each person: a file's order often gives its labels away.
        i.model_copy(update={"sentences": tuple(shuffled(given[i.id], design.seed, i.id))})
        for i in informants
        if given[i.id]
    )
    return collection.model_copy(update={"informants": tuple(allocated)})


def _texts_to_rewrite(task: Task, only: Sequence[str]) -> tuple[int, ...]:
    """Return the positions of the texts that are named, or else of all that may be rewritten."""
    names = [name if name in task.questions else "options" for name in task.fields]
    allowed = [at for at, may in enumerate(task.rewritable(task.fields)) if may]
    known = list(dict.fromkeys(names[at] for at in allowed))
    wanted = [field_name(name) for name in only] or known
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(
            f"--rewrite-only {unknown[0]} is not a text that may be rewritten. Choose among "
            f"{', '.join(known)}."
        )
    if not set(wanted) & set(task.questions):
        raise InputError(f"Informants must rewrite at least one of {', '.join(task.questions)}.")
    return tuple(at for at in allowed if names[at] in wanted)


def _without_private_columns(
    standard: Sequence[Example], informants: Sequence[Informant], design: Design
) -> tuple[tuple[Example, ...], list[Informant]]:
    """Keep only the usual demographics, and the columns that the user asks to publish."""
    columns = {name for example in standard for name in example.columns} - _AUTHORSHIP
    details = {name for informant in informants for name in informant.demographics}
    found = columns | details
    for name in design.publish_columns:
        if column_key(name) not in map(column_key, found):
            raise InputError(
                f"--publish-column {name}: neither the standard set nor the table of informants "
                f"has such a further column.{suggestion(name, found)}"
            )
    asked = {n for n in found if column_key(n) in map(column_key, design.publish_columns)}
    if dropped := sorted((columns | details - _DEMOGRAPHICS) - asked):
        log.info(f"Not stored or published: {', '.join(dropped)}. --publish-column keeps one.")

    def only(cells: Mapping[str, str], names: set[str]) -> dict[str, str]:
        return {name: cell for name, cell in cells.items() if name in names}

    kept = asked | _DEMOGRAPHICS
    return (
        tuple(replace(e, columns=only(e.columns, asked & columns)) for e in standard),
        [i.model_copy(update={"demographics": only(i.demographics, kept)}) for i in informants],
    )


def _check_cells(collection: Collection) -> None:
    """Refuse now what `build` could not write, not after the informants have done their work."""
    cells = (
        c for e in collection.standard for c in (*e.texts, e.id, e.source, *e.columns.values())
    )
    if unfit := next((cell for cell in cells if not fits_delimited(cell, "\t")), None):
        raise InputError(
            f"{collection.origin}: {quoted(unfit)} has a carriage return, or both a tab and a line "
            "break. Put spaces in their place."
        )
    for text in collection.rows.values():
        if len(text) > XLSX_CELL_CHARACTERS:
            raise InputError(
                f"{quoted(text)} has {len(text):,} characters; a spreadsheet's cell holds "
                f"{XLSX_CELL_CHARACTERS:,}. Shorten it, or remove it."
            )


def _check_ids_hide_labels(standard: Sequence[Example]) -> None:
    """Refuse source ids such as `pos-1` and `neg-1`, whose letters decide the gold answer."""
    labels = defaultdict(set)
    for example in standard:
        labels[re.sub(r"\d", "", example.source)].add(example.label)
    repeated = 2 * len(labels) < len({example.source for example in standard})
    if repeated and max(map(len, labels.values())) == 1 < len(set().union(*labels.values())):
        raise InputError(
            f"Informants see the source ids, and ids such as {quoted(standard[0].source)} give "
            "the gold answer away. Number the sources instead, or remove that column."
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
