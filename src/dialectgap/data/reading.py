"""Read a layout's files into a benchmark, collecting every problem on the way."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace

from dialectgap.data.columns import ROLES, Vocabulary
from dialectgap.data.layout import Layout
from dialectgap.data.pairing import pair
from dialectgap.data.rows import FileRow, Sheet, read_sheet
from dialectgap.errors import InputError, counted
from dialectgap.storage.hashing import digest
from dialectgap.storage.text import column_key
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant
from dialectgap.tasks.label import NO_GOLD, declared_task, infer_task, label_key
from dialectgap.tasks.task import Task

log = logging.getLogger(__name__)

Pairs = list[tuple[FileRow, int]]
"""Each variant row with the position of its standard row."""
_UNUSABLE = ""
_OWN_LABELS = "If its labels mean something else, set labels in a benchmark file."


@dataclass(frozen=True)
class Reading:
    """A benchmark of the rows that could be read, and the problems of the other rows."""

    benchmark: Benchmark
    problems: list[str]
    standard: list[tuple[str, Example]]
    variants: list[tuple[str, Variant]]
    """The file and row of each of the benchmark's examples, with the example."""

    def checked(self) -> Benchmark:
        """Return the benchmark, or raise InputError with the first problem."""
        if self.problems:
            more = counted(len(self.problems) - 1, "more problem")
            rest = f" ({more}: `dialectgap data check` lists all.)" if self.problems[1:] else ""
            raise InputError(self.problems[0] + rest)
        return self.benchmark


def read(layout: Layout, vocabulary: Vocabulary) -> Reading:
    """Return the benchmark that a layout describes, with the problems of single rows.

    Raises InputError for a problem with a whole file, such as a missing column.
    """
    standard = read_sheet(layout.standard, layout, vocabulary, layout.dialect_columns)
    variants = [read_sheet(part, layout, vocabulary) for part in layout.variants]
    _check_files(layout, standard, variants)
    task = _task(layout, standard)
    problems: list[str] = []
    for sheet in (standard, *variants):
        _read_labels(sheet, task, problems)

    pairs = list(_wide_pairs(standard))
    for sheet in variants:
        _name_dialects(sheet, problems)
        pairs += pair(standard, sheet, layout.pair_by, problems)
    pairs = [(row, at) for row, at in pairs if _agrees(row, standard.rows[at], problems)]
    _assign_sources(standard.rows, pairs, problems)
    _unify_spellings([*standard.rows, *(row for row, _ in pairs)])
    return _assemble(layout, task, standard.rows, pairs, problems)


def _check_files(layout: Layout, standard: Sheet, variants: list[Sheet]) -> None:
    for role in ROLES:
        name = getattr(layout.columns, role)
        if name and not any(role in sheet.roles for sheet in (standard, *variants)):
            raise InputError(f'No file of {layout.name} has the column "{name}" (columns.{role}).')
    parts = [s.part.model_copy(update={"file": s.part.file.resolve()}) for s in variants]
    stems = set()
    for number, sheet in enumerate(variants):
        file = sheet.part.file
        if parts[number] in parts[:number]:
            raise InputError(f"{file} is given twice, so its rows would count twice.")
        if not sheet.part.dialect and "dialect" not in sheet.roles:
            if file.stem.casefold() in stems:
                raise InputError(
                    f"{file} has the name of another variant file, so both would be one dialect. "
                    "Rename one, or give each a dialect column."
                )
            stems.add(file.stem.casefold())
        if len(sheet.text_columns) != len(standard.text_columns):
            raise InputError(
                f"{file} has {counted(len(sheet.text_columns), 'text column')} and "
                f"{standard.part.file} has {len(standard.text_columns)}. Give both the same."
            )


def _task(layout: Layout, standard: Sheet) -> Task:
    columns = tuple(map(column_key, standard.text_columns))
    if layout.labels is None:
        return infer_task(columns, {row.label for row in standard.rows})
    declared = tuple(map(label_key, layout.labels))
    if len(set(declared)) < len(declared):
        raise InputError(f"{layout.name}: a label is listed twice in {', '.join(declared)}.")
    return declared_task(len(columns), declared)


def _read_labels(sheet: Sheet, task: Task, problems: list[str]) -> None:
    """Replace each label with the task's name for it, and mark the rows that cannot be used."""
    labels = {raw: task.by_name_or_number(raw) for raw in {row.label for row in sheet.rows}}
    if any(label and raw.isdecimal() and raw != label for raw, label in labels.items()):
        log.info(f"{sheet.part.file}: {task.numbering()}")
    if task.convention and task == task.usual and set(labels) == {"0", "1"} and sheet.rows[10:]:
        name = task.convention.name
        log.warning(f"{sheet.part.file} has no label 2, but is read as {name}. {_OWN_LABELS}")
    for row in sheet.rows:
        raw, row.label = row.label, labels[row.label] or _UNUSABLE
        if not row.label and raw in task.no_gold:
            row.label = NO_GOLD
        elif not all(row.texts):
            column = sheet.text_columns[row.texts.index("")]
            problems.append(f'{row.place}: "{column}" is empty. Fill it in, or remove the row.')
            row.label = _UNUSABLE
        elif not raw:
            problems.append(f"{row.place}: the label is empty. Fill it in, or write - for none.")
        elif not row.label:
            problems.append(f"{row.place}: {task.unknown_label(raw)}")


def _wide_pairs(standard: Sheet) -> Iterator[tuple[FileRow, int]]:
    for dialect, rewrites in standard.rewrites.items():
        for position, (row, text) in enumerate(zip(standard.rows, rewrites, strict=True)):
            if text:
                yield replace(row, texts=(text, *row.texts[1:]), dialect=dialect), position


def _name_dialects(sheet: Sheet, problems: list[str]) -> None:
    for row in sheet.rows:
        if not row.dialect and "dialect" in sheet.roles:
            problems.append(f"{row.place}: the dialect is empty. Fill it in on every row.")
        row.dialect = row.dialect or sheet.part.file.stem


def _agrees(variant: FileRow, standard: FileRow, problems: list[str]) -> bool:
    labels = {variant.label, standard.label}
    if len(labels) == 1 or NO_GOLD in labels or _UNUSABLE in labels:
        return _UNUSABLE not in labels
    problems.append(
        f'{variant.place}: the label is "{variant.label}", but its standard partner '
        f'({standard.place}) has "{standard.label}". A rewrite keeps its label: '
        "correct one, or check how the rows are paired."
    )
    return False


def _assign_sources(standard: list[FileRow], pairs: Pairs, problems: list[str]) -> None:
    """Give each standard row a source id: its own, its variants', or a hash of its first text."""
    for variant, position in pairs:
        row = standard[position]
        row.source = row.source or variant.source
        if variant.source and variant.source != row.source:
            problems.append(
                f'{variant.place}: the source id is "{variant.source}", but its standard partner '
                f'({row.place}) belongs to "{row.source}". Correct one of them.'
            )
    known = dict(sorted((row.texts[0], row.source) for row in standard if row.source))
    for row in standard:
        row.source = row.source or known.get(row.texts[0]) or digest(row.texts[0])[:12]


def _unify_spellings(rows: list[FileRow]) -> None:
    """Make `western` and `Western` one dialect, and `G1` and `g1` one informant."""
    dialects = _commonest_spellings(row.dialect for row in rows)
    informants = _commonest_spellings(row.columns.get("informant", "") for row in rows)
    for row in rows:
        row.dialect = dialects[row.dialect.casefold()]
        if "informant" in row.columns:
            row.columns["informant"] = informants[row.columns["informant"].casefold()]


def _commonest_spellings(names: Iterable[str]) -> dict[str, str]:
    counts = Counter(names)
    return {name.casefold(): name for name in sorted(counts, key=lambda n: (counts[n], n))}


def _assemble(
    layout: Layout,
    task: Task,
    rows: list[FileRow],
    pairs: Pairs,
    problems: list[str],
) -> Reading:
    kept = [(row, at) for row, at in pairs if NO_GOLD not in (row.label, rows[at].label)]
    emptied = {at for _, at in pairs} - {at for _, at in kept}
    without_gold = emptied | {at for at, row in enumerate(rows) if row.label == NO_GOLD}
    usable = [at for at, row in enumerate(rows) if row.label and at not in without_gold]
    renumbered = {at: position for position, at in enumerate(usable)}
    notes = list(layout.notes)
    if without_gold or len(kept) < len(pairs):
        notes.append(
            f"Dropped for having no gold label: {counted(len(without_gold), 'standard row')} and "
            f"{counted(len(pairs) - len(kept), 'variant row')}."
        )
    if not problems and not (kept if layout.variants or layout.dialect_columns else usable):
        problems.append(f"{layout.name} has no row with a gold label to evaluate.")
    standard = [(rows[at].place, _example(rows[at])) for at in usable]
    places, variants = {place for place, _ in standard}, []
    for row, at in kept:
        # A wide file has several variants in one row, which only the dialect tells apart.
        place = f"{row.place} ({row.dialect})" if row.place in places else row.place
        example = _example(replace(row, source=rows[at].source, dialect=""))
        variants.append((place, as_variant(example, row.dialect, renumbered[at])))
    benchmark = Benchmark(
        name=layout.name,
        # In the conventional order, so that any two benchmarks of a well-known task share a run.
        task=task.usual,
        standard=tuple(example for _, example in standard),
        variants=tuple(variant for _, variant in variants),
        language=layout.language,
        notes=tuple(notes),
        renumbered=bool(task.convention) and _renumbers(layout, task),
    )
    return Reading(benchmark, problems, standard, variants)


def _renumbers(layout: Layout, task: Task) -> bool:
    names = {label_key(old): new for old, new in layout.label_names.items()}
    numbers = [str(number) for number in range(len(task.labels))]
    return tuple(task.by_name_or_number(names.get(n, n)) for n in numbers) != task.usual.labels


def _example(row: FileRow) -> Example:
    columns = {**row.columns, "dialect": row.dialect} if row.dialect else row.columns
    return Example(texts=row.texts, label=row.label, source=row.source, id=row.id, columns=columns)


def as_variant(example: Example, dialect: str, standard: int) -> Variant:
    """Return an example as a variant of the standard example at that position."""
    values = {field.name: getattr(example, field.name) for field in fields(Example)}
    return Variant(**values, dialect=dialect, standard=standard)
