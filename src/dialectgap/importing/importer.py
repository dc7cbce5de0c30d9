"""Make an ordinary run from a standard log and its dialect logs."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from dialectgap.errors import InputError, printable
from dialectgap.importing.benchmark import build_benchmark, check_accepted
from dialectgap.importing.log import Log, Selection, shortened, words_in
from dialectgap.importing.pairing import pair_logs
from dialectgap.importing.reading import doubts_on, logs_at, model_of, read_logs, scoring_in_words
from dialectgap.report.results import Results
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.runs.resuming import mark_current, mark_outdated
from dialectgap.runs.run import MANIFEST, PREDICTIONS, Run, read_manifest
from dialectgap.runs.writer import open_run
from dialectgap.storage.files import StrPath, digest
from dialectgap.storage.text import clean
from dialectgap.systems.join import dialect_and_file
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.imported import ImportedTask

log = logging.getLogger(__name__)

VariantLogs = StrPath | Sequence[StrPath | tuple[str, StrPath]] | Mapping[str, StrPath]
_NAMED_METRICS = "exact_match", "f1", "bleu", "chrf", "rouge", "rouge1", "rouge2", "rougel", "comet"


def import_logs(
    standard: StrPath | Sequence[StrPath],
    variants: VariantLogs,
    *,
    out: StrPath,
    name: str | None = None,
    benchmark: str | None = None,
    metric: str | None = None,
    filter: str | None = None,
    scorer: str | None = None,
    reducer: str | None = None,
    id_field: str | None = None,
    source_field: str | None = None,
    dialect_field: str | None = None,
    text_fields: str | Sequence[str] = (),
    encoding: str | None = None,
    skip_bad_rows: bool = False,
    accept: str | Sequence[str] = (),
) -> Results:
    """Return the results in one model's logs, and keep them as a run in the folder `out`.

    A log is lm-evaluation-harness's or Inspect's, or a table with an id and a score. `variants`
    may map each dialect to its log. A side may have several logs, such as one for each subtask,
    and a folder or a pattern with `*` names them all.

    Raises InputError, before any score is written, if a log is not whole, the logs do not belong
    together, or they offer a choice of scores that is not made.
    """
    mark_outdated(out)
    check_accepted(accept := _listed(accept))
    listed = [standard] if isinstance(standard, str | PathLike) else standard
    paths = [path for each in listed for path in logs_at(Path(each))]
    if not (paths and (given := _named_paths(variants))):
        raise InputError("Name at least one standard log and one dialect's log.")
    if dialect_field and any(dialect for dialect, _ in given):
        raise InputError("--dialect-field takes the place of DIALECT= before a log. Use one.")
    selection = Selection(
        metric=metric,
        filter=filter,
        scorer=scorer,
        reducer=reducer,
        id_field=id_field,
        source_field=source_field,
        dialect_field=dialect_field,
        text_fields=_listed(text_fields),
        encoding=encoding,
    )
    logs = read_logs([*paths, *(path for _, path in given)], selection, accept)
    originals, others = logs[: len(paths)], logs[len(paths) :]
    dialects = _dialects(others, [dialect for dialect, _ in given], in_parts=len(paths) > 1)
    named = list(zip(dialects, others, strict=True))
    pairs = pair_logs(
        originals, named, trust_ids=bool(id_field), skip_bad_rows=skip_bad_rows, accept=accept
    )
    task = ImportedTask(pairs.has_text, _rule(logs[0]))
    built, predictions = build_benchmark(
        pairs,
        _name(benchmark, "--benchmark") or _benchmark_name(originals),
        task,
        list(doubts_on(logs, pairs.partners)),
        skip_bad_rows=skip_bad_rows,
        accept=accept,
    )
    built = replace(built, notes=(*_notes(logs), *built.notes))
    card = _card(logs, _name(name, "--name"), predictions)
    del logs, originals, others, named, pairs  # A large import needs the room.
    results = Results([_store(Path(out), card, built, predictions)])
    mark_current(out)
    for warning in results[0].warnings:
        log.warning(f"{built.name}: {warning}")
    return results


def _listed(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _name(given: str | None, what: str) -> str | None:
    if given is not None and not clean(given):
        raise InputError(f"{what} is empty. Give a name, or leave it out.")
    return given and printable(clean(given))


def _named_paths(variants: VariantLogs) -> list[tuple[str | None, Path]]:
    listed: Sequence[StrPath | tuple[str, StrPath]]
    if isinstance(variants, Mapping):
        listed = list(variants.items())
    else:
        listed = [variants] if isinstance(variants, str | PathLike) else variants
    named = (each if isinstance(each, tuple) else dialect_and_file(each) for each in listed)
    return [(_name(d, "A dialect's name"), log) for d, path in named for log in logs_at(Path(path))]


def _dialects(
    logs: Sequence[Log], given: Sequence[str | None], *, in_parts: bool
) -> list[str | None]:
    """Return each log's dialect: as given, or None if its items name theirs, or from the file."""
    unnamed = {
        position: each
        for position, each in enumerate(logs)
        if not given[position] and not any(item.dialect for item in each.items)
    }
    if in_parts and len(unnamed) > 1:
        raise InputError(
            "The standard side has several logs, so each dialect may have several too. Write the "
            "dialect before them, as in --variant 'Scots=logs/samples_*_scots_*'."
        )
    taken = [name.casefold() for name in given if name]
    from_tasks = [each.name for each in unnamed.values()]
    from_folders = [each.path.resolve().parent.name for each in unnamed.values()]
    for names in (from_tasks, from_folders):
        if len({name.casefold() for name in names} - set(taken)) == len(names):
            derived = dict(zip(unnamed, names, strict=True))
            return [derived.get(position, name) for position, name in enumerate(given)]
    raise InputError(
        f"Several logs would be the one dialect {printable(max(from_tasks, key=from_tasks.count))}"
        ". Name each, as in --variant DIALECT=LOG."
    )


def _rule(log: Log) -> tuple[tuple[str, str], ...]:
    """Return the choices that runs must share to be compared."""
    if log.tool != "table":
        return tuple(log.scoring.items())
    # A table's columns may each be a system's, so only a metric's own name says what they hold.
    metric = log.scoring["metric"].casefold()
    return (("metric", metric),) if metric in _NAMED_METRICS else ()


def _benchmark_name(standard: Sequence[Log]) -> str:
    """Return the task's name or else one made from the items, since a file's may be the model's."""
    first, *others = (log.task or "" for log in standard)
    shared = [word for word in words_in(first) if all(word in words_in(task) for task in others)]
    if name := "_".join(shared) if others else first:
        return name
    items = (item for log in standard for item in log.items)
    rows = sorted((shortened(i.id), tuple(map(shortened, i.texts)), i.gold) for i in items)
    return f"imported-{digest(rows)[:8]}"


def _notes(logs: Sequence[Log]) -> Iterator[str]:
    fields = printable(", ".join(logs[0].text_fields))
    texts = f" The texts are from the fields {fields}." if fields else ""
    yield f"The scores are imported: {scoring_in_words(logs[0])}.{texts}"
    yield from dict.fromkeys(note for each in logs for note in each.notes)


def _card(logs: Sequence[Log], name: str | None, predictions: Sequence[Prediction]) -> SystemCard:
    first, model = logs[0], next((model_of(each) for each in logs if each.model), None)
    identity = {
        "imported": first.tool,
        **({"model": model} if model else {}),
        **(first.scoring if first.tool == "table" else {}),
        "scores": digest([(each.texts, each.label, each.reply) for each in predictions]),
    }
    # Without a name, two models must still not pass for the seeds of one.
    return SystemCard(name or model or f"imported-{identity['scores'][:8]}", identity)


def _store(
    folder: Path, card: SystemCard, benchmark: Benchmark, predictions: Sequence[Prediction]
) -> Run:
    if (folder / MANIFEST).is_file() and (folder / PREDICTIONS).is_file():
        stored = read_manifest(folder)
        other = stored.system.differences(card) or stored.task != benchmark.task
        if other and "imported" in stored.system.identity:
            raise InputError(
                f"{folder} holds other imported scores, those of {stored.system.name} on "
                f"{', '.join(stored.benchmarks)}. A run holds one import. Choose another --out."
            )
    with open_run(folder, card, benchmark.task) as writer:
        if set(writer.manifest.benchmarks) - {benchmark.name}:
            writer.start_over()  # The benchmark has been renamed.
        if missing := [each for each in predictions if each.item not in writer.predictions]:
            with writer.attempt({}) as save:
                for prediction in missing:
                    save(prediction)
        writer.add_benchmark(benchmark)
    return Run(folder, folder, writer.manifest, {benchmark.name: benchmark}, writer.predictions)
