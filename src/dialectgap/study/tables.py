"""A study's results in the shapes of the paper's tables, beside any published figures."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from dialectgap.analysis.caveats import constant_answers, voids_gap
from dialectgap.analysis.gap import Row
from dialectgap.analysis.headline import headline_of
from dialectgap.report.headline import result_of
from dialectgap.report.table import Column, Table
from dialectgap.study.grid import KINDS, Measure

_READING = (
    "Accuracy is over rows, as papers report it, with the mean ± the standard deviation over "
    "seeds. The gap pairs each variant with its own standard item and counts each source sentence "
    "once, so it is not the difference of the accuracies. An empty cell was not run."
)
_ONLY_IF_FILLED = ("published", "sample", "warnings", "caution")


def study_tables(grid: Sequence[Measure], languages: Mapping[str, str]) -> list[Table]:
    """Return accuracy by language (the paper's tables 4, 5, 11 and 12), the ablations (6), the
    dialects (13 and 14) and the signatures.
    """
    groups: dict[tuple[str, str], list[Measure]] = defaultdict(list)
    for each in sorted(grid, key=lambda m: KINDS.index(m.kind)):
        groups[each.kind, languages.get(each.benchmark, each.benchmark)].append(each)
    tables = [_headline(measures, language) for (_, language), measures in groups.items()]
    for subsets in (_ablations, _dialects):
        for name in dict.fromkeys(each.benchmark for each in grid):
            tables.append(subsets([each for each in grid if each.benchmark == name]))
    return [table for table in (*tables, _signatures(grid)) if table.records]


def _headline(measures: Sequence[Measure], language: str) -> Table:
    rows: dict[tuple[str, str], Row] = {}
    paired: dict[str, bool] = defaultdict(bool)
    for m in measures:
        variants = range(len(m.rows.variants) if m.rows else 0)
        paired[m.benchmark] |= bool(variants) or m.published.variant is not None
        cells = {
            **m.standard(),
            **m.paired(variants),
            "standard_published": m.published.standard,
            "variant_published": m.published.variant,
        }
        row = rows.setdefault((m.model, m.setting), _who(m))
        row |= {key: value for key, value in _who(m).items() if value}
        if any(voids_gap(each) for run in m.runs for each in constant_answers(run)):
            row["caution"] = "constant answer"
        row |= {f"{m.benchmark}_{key}": value for key, value in cells.items()}
    columns = [*_WHO]
    for name, has_variants in paired.items():
        for side in ("standard", "variant")[: 1 + has_variants]:
            heading = f"{name} {side}" if has_variants else name
            columns.append(Column(f"{name}_{side}", heading, "written"))
            columns.append(Column(f"{name}_{side}_published", "Published", "hundredths"))
        columns += _gap_columns(f"{name}_") if has_variants else []
    kind = measures[0].kind
    columns.append(Column("caution", "Caution", "text"))
    title = f"{kind}: {language}"
    return _table(f"{kind.lower()}-{language}", title, [*rows.values()], columns, _notes(measures))


def _ablations(measures: Sequence[Measure]) -> Table:
    def subsets(m: Measure) -> Iterator[Row]:
        planned = m.rows.ablations if m.rows else {}
        if planned or m.published.ablations:
            whole = range(len(m.rows.variants) if m.rows else 0)
            yield _subset(m, "All variants", whole, m.published.variant)
        for name in {**planned, **m.published.ablations}:
            yield _subset(m, name, planned.get(name, ()), m.published.ablations.get(name))

    return _by_subset(measures, "ablations", "Subset", [r for m in measures for r in subsets(m)])


def _dialects(measures: Sequence[Measure]) -> Table:
    def subsets(m: Measure) -> Iterator[Row]:
        positions = defaultdict(list)
        for position, variant in enumerate(m.rows.variants if m.rows else ()):
            positions[variant.dialect].append(position)
        for name in sorted({*positions, *m.published.dialects}):
            yield _subset(m, name, positions[name], m.published.dialects.get(name))

    return _by_subset(measures, "dialects", "Dialect", [r for m in measures for r in subsets(m)])


def _subset(m: Measure, name: str, variants: Sequence[int], published: float | None) -> Row:
    return {**_who(m), "subset": name, **m.paired(variants), "published": published}


def _by_subset(measures: Sequence[Measure], kind: str, heading: str, rows: list[Row]) -> Table:
    columns = [
        *_WHO,
        Column("subset", heading, "text"),
        Column("pairs", "Pairs", "count"),
        Column("same_items", "Standard, same items"),
        Column("variant", "Variant", "written"),
        Column("published", "Published", "hundredths"),
        *_gap_columns(""),
    ]
    name = measures[0].benchmark
    note = " These intervals are not corrected for their number."
    return _table(
        f"{kind}-{name}", f"{kind.capitalize()}: {name}", rows, columns, _notes(measures) + note
    )


def _signatures(grid: Sequence[Measure]) -> Table:
    rows = []
    for m in grid:
        for scored in m.runs:
            result = result_of(headline_of(scored))
            cells = {
                "run": scored.run.root.name,
                "benchmark": m.benchmark,
                "signature": result.signature,
            }
            rows.append({**cells, "warnings": " ".join(result.warnings) or None})
    columns = [Column(key, key.capitalize(), "text") for key in (*rows[0],)] if rows else []
    note = "These are in the study's folder runs. The report command analyses any of them."
    return _table("runs", "Runs and their signatures", rows, columns, note)


_WHO = (
    Column("model", "Model", "text"),
    Column("setting", "Setting", "text"),
    Column("runs", "Runs", "count"),
    Column("sample", "Sampled sources", "count"),
)


def _who(m: Measure) -> Row:
    sample = m.rows and m.rows.sampling and m.rows.sampling[0]
    return {"model": m.model, "setting": m.setting, "runs": len(m.runs) or None, "sample": sample}


def _notes(measures: Sequence[Measure]) -> str:
    noted: dict[tuple[str, str], list[Measure]] = defaultdict(list)
    for m in measures:
        for note in m.rows.notes if m.rows else ():
            noted[m.benchmark, note].append(m)
    notes = [
        f"{', '.join([benchmark, *_whose(some, measures)])}: {note}"
        for (benchmark, note), some in noted.items()
    ]
    used = {m.benchmark: run.metric for m in measures for run in m.runs if run.metric != "accuracy"}
    metrics = [f"{name}: the figures are {metric}, not accuracy." for name, metric in used.items()]
    return " ".join([_READING, *metrics, *notes])


def _whose(some: Sequence[Measure], measures: Sequence[Measure]) -> list[str]:
    """Name some rows of a benchmark by their settings or, where need be, by their models."""
    every = [m for m in measures if m.rows and m.benchmark == some[0].benchmark]
    settings = {m.setting for m in some}
    if len(some) == len(every):
        return []
    if len(some) == sum(m.setting in settings for m in every):
        return sorted(settings)
    return [f"{m.model} ({m.setting})" for m in some]


def _gap_columns(prefix: str) -> list[Column]:
    return [Column(f"{prefix}points", "Paired gap"), Column(prefix, "95% interval", "interval")]


def _table(name: str, title: str, rows: list[Row], columns: Sequence[Column], note: str) -> Table:
    filled = {key for row in rows for key, value in row.items() if value is not None}
    shown = [c for c in columns if c.key in filled or not c.key.endswith(_ONLY_IF_FILLED)]
    empty = dict.fromkeys([*Table(rows).keys, *(c.key for c in shown if c.style != "interval")])
    rows, counts = [empty | row for row in rows], [c.key for c in shown if c.style == "count"]
    return Table(rows, shown, name, title, note=note, preview=len(rows), counts=counts)
