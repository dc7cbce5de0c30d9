"""Read a layout's files into a benchmark, collecting every problem on the way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any

from dialectgap.data.checks import Problem, find_doubts, find_warnings
from dialectgap.data.columns import ROLES, Vocabulary
from dialectgap.data.golds import check_option_order, read_golds, renumbers, share_golds, task_of
from dialectgap.data.layout import Layout, Part
from dialectgap.data.misalignment import mark_misaligned
from dialectgap.data.paired import PairedRows, notes_on
from dialectgap.data.pairing import (
    assign_sources,
    check_labels_agree,
    pair,
    rewritten_fields,
    source_fields,
    unify_spellings,
)
from dialectgap.data.rows import SPREADSHEET_DAMAGE, FileRow, Sheet, are_plain_pairs, read_sheets
from dialectgap.errors import InputError, counted, quoted
from dialectgap.tasks.benchmark import SIMULATED, Benchmark
from dialectgap.tasks.example import Example, Variant
from dialectgap.tasks.place import Place
from dialectgap.tasks.task import Task


@dataclass(frozen=True)
class Reading:
    """A benchmark of the rows that could be read, and the problems of the other rows."""

    benchmark: Benchmark
    problems: list[str]
    rows: PairedRows

    def checked(self) -> Benchmark:
        """Return the benchmark. Raises InputError for a problem that stops it."""
        if errors := self._errors:
            more = counted(len(errors) - 1, "more problem")
            rest = f" ({more}: `dialectgap data check` lists all.)" if errors[1:] else ""
            skip = " --skip-bad-rows leaves such rows out." if self._has_rows else ""
            raise InputError(errors[0] + rest + skip)
        return self.benchmark

    def findings(self) -> list[Problem]:
        """Return the errors for which `evaluate` refuses the benchmark, then the warnings."""
        errors = [Problem("error", "unusable", problem) for problem in self._errors]
        return [*errors, *find_warnings(self.rows)]

    @property
    def _has_rows(self) -> bool:
        layout = self.rows.layout
        paired = layout.variants or layout.dialect_columns
        return bool(self.benchmark.variants if paired else self.benchmark.standard)

    @property
    def _errors(self) -> list[str]:
        if self._has_rows:
            return [] if self.rows.layout.skip_bad_rows else self.problems
        return self.problems or [f"{self.benchmark.name} has no row with a gold label to evaluate."]


def read(layout: Layout, vocabulary: Vocabulary) -> Reading:
    """Return the benchmark that a layout describes, with the problems of single rows.

    Raises InputError for a problem with a whole file, such as a missing column.
    """
    if layout.labelled is not False and are_plain_pairs(layout):
        layout = layout.model_copy(update={"labelled": False})
    if layout.labelled is False:
        layout.kind.check_use("--no-labels")
    standard, *sheets = read_sheets(layout, vocabulary)
    _check_files(layout, standard, sheets)
    if layout.labelled is None:
        may_lack = layout.kind.has_classes or layout.kind.writes_text
        has_labels = not may_lack or any(row.label for row in standard.rows)
        layout = layout.model_copy(update={"labelled": has_labels})
    names = _file_names(standard.part, [sheet.part for sheet in sheets])
    _refuse_damaged([row for sheet in (standard, *sheets) for row in sheet.rows], layout)
    task = task_of(layout, [standard, *sheets])
    for sheet in (standard, *sheets):
        _fit_options(sheet, task)
    standard_golds = read_golds(layout, task, standard, None)
    for sheet, name in zip(sheets, names, strict=True):
        _name_dialects(sheet, name)
        pair(standard, sheet, layout.pair_by)
        read_golds(layout, task, sheet, standard_golds)
    files = [*_wide_variants(standard), *(sheet.rows for sheet in sheets)]
    variants = [row for rows in files for row in rows]
    for sheet in (standard, *sheets):
        _check_texts(sheet.rows, sheet.text_columns)
    _refuse_damaged([row for row in variants if row.column], layout)
    unify_spellings([*standard.rows, *variants])

    rewritten = rewritten_fields([row for row in variants if row.partner], len(task.fields))
    for rows in files:
        if paired := [row for row in rows if row.partner and row.texts[0]]:
            mark_misaligned(standard.rows, paired, rewritten)
            check_labels_agree(paired)
    if task.has_options:
        check_option_order(task, variants)
    sound = [row for row in variants if not row.problem]
    share_golds(sound)
    source = source_fields(standard.rows, rewritten, task.fields, standard.text_columns)
    assign_sources(standard.rows, sound, source)
    result = PairedRows.of(layout, task, standard.rows, variants, source)
    problems = dict.fromkeys(row.problem for row in (*standard.rows, *variants) if row.problem)
    places = _places([standard.rows, *files])
    return Reading(_benchmark(result, places), list(problems), result)


def _check_files(layout: Layout, standard: Sheet, variants: list[Sheet]) -> None:
    for role in ROLES:
        name = getattr(layout.columns, role)
        if name and not any(role in sheet.roles for sheet in (standard, *variants)):
            raise InputError(f'No file of {layout.name} has the column "{name}" (columns.{role}).')
    parts = [s.part.model_dump() | {"file": s.part.file.resolve()} for s in variants]
    for number, sheet in enumerate(variants):
        file = sheet.part.file
        if parts[number] in parts[:number]:
            raise InputError(f"{file} is given twice, so its rows would count twice.")
        if len(sheet.text_columns) != len(standard.text_columns):
            raise InputError(
                f"{file} has {counted(len(sheet.text_columns), 'text column')} and "
                f"{standard.part.file} has {len(standard.text_columns)}. Give both the same."
            )


def _file_names(standard: Part, parts: Sequence[Part]) -> list[str]:
    """Return the dialect that each file's path names. Of two `test.csv`, it is their folders'."""
    first, *paths = (p.file.resolve().with_suffix("").parts[::-1] for p in (standard, *parts))
    others = paths if first in paths else [first, *paths]
    names = []
    for part, path in zip(parts, paths, strict=True):
        alike = [p for p in others if p is not path and p[0].casefold() == path[0].casefold()]
        own = (name for n, name in enumerate(path) if all(p[n : n + 1] != (name,) for p in alike))
        names.append(next(own, "") if alike else part.file.stem)
    return names


def _fit_options(sheet: Sheet, task: Task) -> None:
    """Give every row as many texts as the task has, by leaving its last options empty."""
    for row in sheet.rows if task.has_options else ():
        options = row.texts[len(sheet.text_columns) :]
        if not 2 <= len(options) <= len(task.labels):
            row.fail(
                f"it has {counted(len(options), 'option')}, and needs 2 to 26. In one cell, write "
                'them as ["first", "second"], or one on each line.'
            )
        elif not all(options):
            row.fail(f"option {task.labels[options.index('')]} is empty. Fill it in.")
        row.texts = (*row.texts, *[""] * len(task.fields))[: len(task.fields)]


def _check_texts(rows: Sequence[FileRow], columns: Sequence[str]) -> None:
    for row in (row for row in rows if "" in row.texts or "" in row.original.texts):
        if row.texts[len(columns) :].count("") != row.original.texts[len(columns) :].count(""):
            row.fail(f"it has another number of options than its partner, {row.original.place}.")
        for column, text in zip(columns, row.texts, strict=False) if row.has_gold else ():
            if not text:
                row.fail(f'"{column}" is empty. Fill it in, or remove the row.')


def _refuse_damaged(rows: Sequence[FileRow], layout: Layout) -> None:
    """Give a problem to each row with a text or a gold answer that a spreadsheet has destroyed."""
    for row in () if "spreadsheet-error" in layout.accept else rows:
        for cell in filter(SPREADSHEET_DAMAGE.fullmatch, (*row.texts, row.label)):
            row.fail(
                f"{quoted(cell)} looks like a spreadsheet's error, or a value that it took for a "
                "date. Retype it as text or, if it is meant, pass --accept spreadsheet-error."
            )
            row.label = row.label if cell != row.label else ""  # So that it becomes no class.


def _wide_variants(standard: Sheet) -> Iterator[list[FileRow]]:
    for dialect, rewrites in standard.rewrites.items():
        yield [
            replace(row, texts=(text, *row.texts[1:]), dialect=dialect, column=dialect, partner=row)
            for row, text in zip(standard.rows, rewrites, strict=True)
            if text
        ]


def _name_dialects(sheet: Sheet, file_name: str) -> None:
    if not (file_name or sheet.part.dialect or "dialect" in sheet.roles):
        raise InputError(
            f"{sheet.part.file} has the name of another variant file, so both would be one "
            "dialect. Rename one, or give each a dialect column."
        )
    for row in sheet.rows:
        if not row.dialect and "dialect" in sheet.roles:
            row.fail("the dialect is empty. Fill it in on every row.")
        row.dialect = row.dialect or file_name


def _places(files: Sequence[Sequence[FileRow]]) -> dict[FileRow, Place]:
    """Return where each row stands in its file. The first file is the standard one."""
    places, in_column = {}, cache(lambda rows, column: replace(rows, column=column))
    for number, file in enumerate(files):
        for row in file:
            assert row.published
            rows = row.published[0]
            dialect, informant = row.dialect if number else None, row.columns.get("informant", "")
            rows = in_column(rows, row.column) if row.column else rows
            places[row] = Place(
                rows, *row.published[1:], row.id, row.texts, row.label, dialect, informant
            )
    return places


def _benchmark(rows: PairedRows, places: dict[FileRow, Place]) -> Benchmark:
    positions = {row: position for position, row in enumerate(rows.standard)}
    doubts, remarks = find_doubts(rows)
    is_marked = any(row.columns.get("change_type") == SIMULATED for row in rows.variants)
    if is_marked and not rows.layout.simulation:
        raise InputError(
            f"The variants of {rows.layout.name} are simulated. Name the benchmark.toml that "
            "`simulate` wrote beside them, so that the result is given as a forecast."
        )
    return Benchmark(
        name=rows.layout.name,
        # In the conventional order, so that any two benchmarks of a well-known task share a run.
        task=rows.task.usual,
        standard=tuple(Example(**_fields(row, places[row], row.dialect)) for row in rows.standard),
        variants=tuple(
            Variant(
                **_fields(row, places[row]), dialect=row.dialect, standard=positions[row.original]
            )
            for row in rows.variants
        ),
        language=rows.layout.language,
        notes=(*rows.layout.notes, *notes_on(rows), *remarks),
        doubts=doubts,
        simulation=rows.layout.simulation,
        renumbered=renumbers(rows.layout, rows.task),
        skipped=(len(rows.skipped.standard), len(rows.skipped.variants)),
        places=tuple(places.values()),
    )


def _fields(row: FileRow, place: Place, dialect: str = "") -> dict[str, Any]:
    """Return a row as the fields of an example."""
    return {
        "texts": row.texts,
        "label": row.label,
        "alternatives": row.alternatives,
        "source": row.source,
        "id": row.id,
        "columns": {**row.columns, "dialect": dialect} if dialect else row.columns,
        "place": place,
    }


def as_variant(example: Example, dialect: str, standard: int) -> Variant:
    """Return an example as a variant of the standard example at that position."""
    values = {field.name: getattr(example, field.name) for field in fields(Example)}
    return Variant(**values, dialect=dialect, standard=standard)
