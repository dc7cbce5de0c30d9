"""Read a layout's files into a benchmark, collecting every problem on the way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace

from dialectgap.data.checks import Finding, find_warnings
from dialectgap.data.columns import ROLES, Vocabulary
from dialectgap.data.doubts import find_doubts
from dialectgap.data.labels import read_labels, renumbers, task_of
from dialectgap.data.layout import Layout
from dialectgap.data.misalignment import mark_misaligned
from dialectgap.data.origins import assign_sources, rewritten_fields, unify_spellings
from dialectgap.data.paired import PairedRows
from dialectgap.data.pairing import check_labels_agree, pair
from dialectgap.data.rows import SPREADSHEET_ERRORS, FileRow, Sheet, read_sheets
from dialectgap.errors import InputError, counted
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Variant

_LANGUAGE_COLUMNS = "language", "lang", "locale", "variety"
_MANY_COPIES = 0.25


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

    def findings(self) -> list[Finding]:
        """Return the errors for which `evaluate` refuses the benchmark, then the warnings."""
        errors = [Finding("error", "unusable", problem) for problem in self._errors]
        skipped = [] if errors else [Finding("warning", "skipped", p) for p in self.problems]
        return [*errors, *skipped, *find_warnings(self.rows)]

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
    standard, *sheets = read_sheets(layout, vocabulary)
    _check_files(layout, standard, sheets)
    task = task_of(layout, standard)
    for sheet in (standard, *sheets):
        read_labels(sheet, task)
    for sheet in sheets:
        _name_dialects(sheet)
        pair(standard, sheet, layout.pair_by)
    files = [*_wide_variants(standard), *(sheet.rows for sheet in sheets)]
    variants = [row for rows in files for row in rows]
    for sheet in (standard, *sheets):
        _check_texts(sheet.rows, sheet.text_columns)
    _check_texts([row for row in variants if row.column], standard.text_columns)
    unify_spellings([*standard.rows, *variants])

    rewritten = rewritten_fields([row for row in variants if row.partner], len(task.fields))
    for rows in files:
        if paired := [row for row in rows if row.partner and all(row.texts)]:
            mark_misaligned(standard.rows, paired, rewritten)
            check_labels_agree(paired)
    assign_sources(standard.rows, [r for r in variants if not r.problem], rewritten[0])
    result = PairedRows.of(layout, task, standard.rows, variants, rewritten[0])
    problems = dict.fromkeys(row.problem for row in (*standard.rows, *variants) if row.problem)
    return Reading(_benchmark(result), list(problems), result)


def _check_files(layout: Layout, standard: Sheet, variants: list[Sheet]) -> None:
    for role in ROLES:
        name = getattr(layout.columns, role)
        if name and not any(role in sheet.roles for sheet in (standard, *variants)):
            raise InputError(f'No file of {layout.name} has the column "{name}" (columns.{role}).')
    parts = [s.part.model_dump() | {"file": s.part.file.resolve()} for s in variants]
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


def _check_texts(rows: Sequence[FileRow], columns: Sequence[str]) -> None:
    for row in rows:
        for column, text in zip(columns, row.texts, strict=True) if row.has_gold else ():
            if not text:
                row.fail(f'"{column}" is empty. Fill it in, or remove the row.')
            # Outside a workbook it may be meant, so a check only raises a doubt.
            elif text in SPREADSHEET_ERRORS and row.file.lower().endswith((".xlsx", ".xlsm")):
                row.fail(f"the text is the spreadsheet error {text}. Write it, or empty the cell.")


def _wide_variants(standard: Sheet) -> Iterator[list[FileRow]]:
    for dialect, rewrites in standard.rewrites.items():
        yield [
            replace(row, texts=(text, *row.texts[1:]), dialect=dialect, column=dialect, partner=row)
            for row, text in zip(standard.rows, rewrites, strict=True)
            if text
        ]


def _name_dialects(sheet: Sheet) -> None:
    for row in sheet.rows:
        if not row.dialect and "dialect" in sheet.roles:
            row.fail("the dialect is empty. Fill it in on every row.")
        row.dialect = row.dialect or sheet.part.file.stem


def _benchmark(rows: PairedRows) -> Benchmark:
    positions = {row: position for position, row in enumerate(rows.standard)}
    doubts, remarks = find_doubts(rows)
    return Benchmark(
        name=rows.layout.name,
        # In the conventional order, so that any two benchmarks of a well-known task share a run.
        task=rows.task.usual,
        standard=tuple(_example(row, row.dialect) for row in rows.standard),
        variants=tuple(
            as_variant(_example(row), row.dialect, positions[row.original]) for row in rows.variants
        ),
        language=rows.layout.language,
        notes=(*rows.layout.notes, *_notes(rows), *remarks),
        doubts=doubts,
        renumbered=renumbers(rows.layout, rows.task),
        skipped=(len(rows.skipped.standard), len(rows.skipped.variants)),
    )


def _notes(rows: PairedRows) -> Iterator[str]:
    left_out = {"Dropped for having no gold label": rows.without_gold}
    if rows.layout.skip_bad_rows:
        left_out["Skipped for being in error"] = rows.skipped
    for why, (standard, variants) in left_out.items():
        if standard or variants:
            sides = counted(len(standard), "standard row"), counted(len(variants), "variant row")
            yield f"{why}: {sides[0]} and {sides[1]}."
    copies = sum(row.texts == row.original.texts for row in rows.variants)
    if _MANY_COPIES * len(rows.variants) < copies < len(rows.variants):
        yield (
            f"{copies:,} of {len(rows.variants):,} variants equal their standard items. The gap "
            "includes them, so that of the rewritten sentences is larger."
        )
    if rows.variants or any(row.dialect for row in rows.standard):
        return
    for name in _LANGUAGE_COLUMNS:
        if len(values := {row.columns[name] for row in rows.standard if name in row.columns}) > 1:
            yield (
                f'The column "{name}" has {len(values):,} values, and this accuracy pools them. '
                f"`report --by {name}` splits it. For a gap, write a benchmark file whose standard "
                f'and variants each select their rows with where = {{ {name} = "…" }}.'
            )


def _example(row: FileRow, dialect: str = "") -> Example:
    columns = {**row.columns, "dialect": dialect} if dialect else row.columns
    return Example(texts=row.texts, label=row.label, source=row.source, id=row.id, columns=columns)


def as_variant(example: Example, dialect: str, standard: int) -> Variant:
    """Return an example as a variant of the standard example at that position."""
    values = {field.name: getattr(example, field.name) for field in fields(Example)}
    return Variant(**values, dialect=dialect, standard=standard)
