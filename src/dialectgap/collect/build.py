"""Join the returned rewrites to their labels, and write the benchmark."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dialectgap.collect.card import card
from dialectgap.collect.collection import Collection
from dialectgap.collect.returned import ReturnedWorkbook
from dialectgap.collect.status import Status, status
from dialectgap.data.export import BENCHMARK_FILES, benchmark_files, with_ids
from dialectgap.data.reading import as_variant
from dialectgap.errors import InputError, counted
from dialectgap.storage.folder import OutputFolder
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant

log = logging.getLogger(__name__)

CARD = "README.md"


def build(folder: Path, out: Path, *, overwrite: bool = False) -> Benchmark:
    """Write a collection's benchmark and data card into `out`, and return the benchmark.

    Raises InputError, and writes nothing, if a workbook has an error, or if a file exists and
    `overwrite` is false.
    """
    output = OutputFolder(out)
    for name in (*BENCHMARK_FILES, CARD):
        if (out / name).exists() and not overwrite:
            raise InputError(f"{out / name} exists. Choose another --out, or pass --overwrite.")
    state = status(folder)
    _check(state, folder)
    benchmark = _join(state, folder.resolve().name)
    misaligned = sum(finding.check == "misaligned" for finding in state.findings)
    files = {
        CARD: card(benchmark, state.collection, misaligned).encode(),
        **benchmark_files(benchmark, out),
    }
    with output.locked():
        # They may hold withdrawn text, so they go to the collection, which is not published.
        output.set_aside([name for name in files if not output.may_replace(name)], within=folder)
        output.write(files)
    if columns := sorted({name for e in state.collection.standard for name in e.columns}):
        log.info(f"The benchmark has these further columns: {', '.join(columns)}.")
    return benchmark


def _check(state: Status, folder: Path) -> None:
    listing = f"`dialectgap collect status {folder}` lists"
    if errors := [finding for finding in state.findings if finding.level == "error"]:
        more = f" ({counted(len(errors) - 1, 'more error')}: {listing} all.)" if errors[1:] else ""
        raise InputError(errors[0].message + more)
    if not any(work.rewrites for work in state.work):
        raise InputError(f"No workbook has a rewrite yet. Put the returned ones in {folder}.")
    if kinds := Counter(finding.check for finding in state.findings):
        found = ", ".join(f"{number} {check}" for check, number in kinds.items())
        log.warning(f"{listing} {counted(kinds.total(), 'warning')}: {found}.")
    if behind := [w for w in state.work if w.done < len(w.assigned)]:
        shares = (f"{w.informant.id} ({w.done} of {len(w.assigned)})" for w in behind)
        log.warning(f"Not finished: {', '.join(shares)}.")


def _join(state: Status, name: str) -> Benchmark:
    collection = state.collection
    standard = with_ids(collection.standard)
    variants = [v for work in state.work for v in _variants(work, collection, standard)]
    if not variants:
        raise InputError(
            "No item has a rewrite of each of its texts yet. Ask the informants to fill in the "
            "rows whose ids end in +1, +2 and so on."
        )
    return Benchmark(
        name=name,
        task=collection.task,
        standard=standard,
        # In an order that no sorting of a workbook changes.
        variants=tuple(sorted(variants, key=lambda v: (v.standard, *v.columns.values(), v.texts))),
        language=collection.language,
        notes=collection.notes,
    )


def _variants(
    work: ReturnedWorkbook, collection: Collection, standard: tuple[Example, ...]
) -> Iterator[Variant]:
    """Yield each version of each item that an informant has rewritten whole.

    Its second version has each text's second rewrite, or else its first, and so on.
    """
    by_row = defaultdict(list)
    for rewrite in sorted(work.rewrites):
        by_row[rewrite.row].append(rewrite)
    first, *later = collection.rewritten
    partial = 0
    for name, sentence in collection.sentences.items():
        further = collection.further_rows[name]
        for at in sentence.examples:
            e = standard[at]
            rows = {first: name} | {n: further[e.texts[n]] for n in later if e.texts[n] in further}
            counts = [len(by_row.get(row, ())) for row in rows.values()]
            if not all(counts):  # A text that stayed in the standard would hide part of the gap.
                partial += any(counts)
                continue
            for version in range(max(counts)):
                own = {n: r for n, row in rows.items() for r in by_row[row][version : version + 1]}
                chosen = {n: by_row[row][0] for n, row in rows.items()} | own
                texts = tuple(chosen[n].text if n in chosen else t for n, t in enumerate(e.texts))
                kinds = (r.change_type for r in (*own.values(), *chosen.values()) if r.change_type)
                author = {"informant": work.informant.id, "change_type": next(kinds, "")}
                example = replace(e, texts=texts, columns={**author, **e.columns})
                yield as_variant(example, work.informant.dialect, at)
    if partial:
        items = counted(partial, "item")
        log.warning(f"Left out: {items} of which {work.informant.id} rewrote only some texts.")
