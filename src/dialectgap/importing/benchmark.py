"""Turn paired items into a benchmark and its predictions, and say what was left out."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from dialectgap.data.checks import CHECKS, find_doubts
from dialectgap.data.layout import Layout, Part
from dialectgap.data.paired import PairedRows, Sides
from dialectgap.data.rows import FileRow
from dialectgap.errors import InputError, counted, quoted, suggestion
from dialectgap.importing.log import shortened
from dialectgap.importing.pairing import Pairs
from dialectgap.runs.records import Prediction
from dialectgap.tasks.benchmark import Benchmark, Doubt
from dialectgap.tasks.example import Example, Texts, Variant
from dialectgap.tasks.imported import ImportedTask

_OF_TABLES = [name for name, check in CHECKS.items() if check.of_logs]
_OF_LOGS = "models", "gold", "direction", "settings", "mean", "errors", "constant"
_MANY_ERRORS = 0.2
_CLEARLY = 1.96
"""The standard errors by which the two sides' shares of errors must differ."""
_ENOUGH_TO_CALL_CONSTANT = 6


def check_accepted(accept: Collection[str]) -> None:
    """Raise InputError if one of these is not the name of a check."""
    known = *_OF_TABLES, *_OF_LOGS
    for name in set(accept) - set(known):
        hint = suggestion(name, known)
        raise InputError(f'There is no check "{name}" to accept.{hint} Use {", ".join(known)}.')


def build_benchmark(
    pairs: Pairs,
    name: str,
    task: ImportedTask,
    doubts: Sequence[Doubt],
    *,
    skip_bad_rows: bool,
    accept: Collection[str],
) -> tuple[Benchmark, list[Prediction]]:
    """Return the pairs that have both scores, and a prediction for each example.

    `doubts` are those that are already known. Raises InputError if a row has a problem and may
    not be skipped, or if no pair is left.
    """
    problems = [*dict.fromkeys(row.problem for row in pairs.variants if row.problem)]
    if problems and (not skip_bad_rows or all(row.problem for row in pairs.variants)):
        raise InputError(_refusal(problems, pairs))
    scored, failed = Sides(pairs.standard, pairs.variants).split(
        lambda row: pairs.items[row].score is None
    )
    layout = Layout(
        name=name,
        standard=Part(file=Path(name)),
        skip_bad_rows=skip_bad_rows,
        accept=tuple(check for check in accept if check in _OF_TABLES),
    )
    rows = PairedRows.of(layout, task, *scored, pairs.source_fields)
    if not rows.variants:
        raise InputError("No item has a score in both the standard log and a dialect's.")
    for row in rows.used:
        row.label = ""  # They have served to check the pairs, and no score depends on them.
    found, remarks = find_doubts(rows)
    own = [*doubts, *_own_doubts(pairs, rows, failed)]
    standard, variants, predictions = _examples(pairs, rows, task)
    benchmark = Benchmark(
        name=name,
        task=task,
        standard=standard,
        variants=variants,
        notes=(
            *_left_out(pairs, rows, failed),
            *pairs.notes,
            *map(_without_data_check, remarks),
            *(f"{doubt.message} This was accepted." for doubt in own if doubt.check in accept),
        ),
        doubts=(
            *(replace(doubt, message=_without_data_check(doubt.message)) for doubt in found),
            *(_with_remedy(doubt) for doubt in own if doubt.check not in accept),
        ),
        skipped=(len(pairs.standard) - len(standard), len(pairs.variants) - len(variants)),
    )
    return benchmark, predictions


def _refusal(problems: Sequence[str], pairs: Pairs) -> str:
    more = f" ({counted(len(problems) - 1, 'more problem')}.)" if problems[1:] else ""
    conflicts = any(row.conflicts_with(row.original) for row in pairs.variants)
    gold = " If the gold answers are meant to differ, pass --accept gold." if conflicts else ""
    some = not all(row.problem for row in pairs.variants)
    skip = " --skip-bad-rows leaves such rows out." if some else ""
    return f"{problems[0]}{more} To pair by another field, name it with --id-field.{gold}{skip}"


def _examples(
    pairs: Pairs, rows: PairedRows, task: ImportedTask
) -> tuple[tuple[Example, ...], tuple[Variant, ...], list[Prediction]]:
    # Equal texts are numbered whatever their scores, so that every model has the same benchmark.
    occurrences: Counter[Texts] = Counter()
    predictions = []

    def values(row: FileRow) -> dict[str, Any]:
        item = pairs.items[row]
        parts = map(shortened, filter(None, item.texts))
        texts = (shortened("\n".join(parts)),) if task.has_text else ()
        occurrence = occurrences[texts]
        occurrences[texts] += 1
        score, reply = task.by_name(str(item.score)), item.reply or None
        predictions.append(Prediction(texts, score, reply=reply, occurrence=occurrence))
        return {
            "texts": texts,
            "label": pairs.items[row.original].gold,
            "source": row.source,
            "id": row.id,
            "columns": row.columns,
            "occurrence": occurrence,
        }

    positions = {row: position for position, row in enumerate(rows.standard)}
    standard = tuple(Example(**values(row)) for row in rows.standard)
    variants = tuple(
        Variant(**values(row), dialect=row.dialect, standard=positions[row.original])
        for row in rows.variants
    )
    return standard, variants, predictions


def _left_out(pairs: Pairs, rows: PairedRows, failed: Sides) -> Iterator[str]:
    if any(failed):
        standard, variants = (sum(pairs.items[r].score is None for r in side) for side in failed)
        yield (
            f"{standard:,} standard and {variants:,} variant items ended in an error or have no "
            f"score. They are not wrong answers: {counted(len(failed.variants), 'pair')} left out "
            "of both sides."
        )
    if partly := sum(pairs.items[row].failed_epochs > 0 for row in rows.used):
        yield f"The score of {counted(partly, 'sample')} leaves out failed epochs."
    if skipped := rows.skipped.variants:
        yield f"Skipped: {counted(len(skipped), 'variant item')}. {skipped[0].problem}"
    if alone := len(set(rows.standard) - {row.original for row in rows.variants}):
        yield f"No dialect log has {counted(alone, 'standard item')}, so the gap leaves those out."


def _own_doubts(pairs: Pairs, rows: PairedRows, failed: Sides) -> Iterator[Doubt]:
    sizes = Counter(row.dialect for row in pairs.variants)
    lost = Counter(row.dialect for row in failed.variants)
    if many := [name for name in lost if lost[name] >= _MANY_ERRORS * sizes[name]]:
        counts = ", ".join(f"{lost[name]:,} of {sizes[name]:,} in {quoted(name)}" for name in many)
        yield Doubt("errors", f"Many pairs lack a score, and may be the hard ones: {counts}.")
    elif uneven := _uneven_errors(pairs):
        yield Doubt("errors", uneven)
    items = [pairs.items[row] for row in rows.used]
    if len(items) < _ENOUGH_TO_CALL_CONSTANT:
        return
    replies = {item.reply for item in items}
    if not any(item.score for item in items):
        yield Doubt("constant", "Every item scores 0, so there can be no gap.", voids_gap=True)
    elif len(replies) == 1 and replies != {""} and len({item.gold for item in items}) > 1:
        message = f"The model replied {quoted(items[0].reply)} to every item, so it has no gap."
        yield Doubt("constant", message, voids_gap=True)


def _uneven_errors(pairs: Pairs) -> str | None:
    """Return a message if errors are clearly commoner on one side, in one dialect or in all.

    Leaving those pairs out would hide a gap. The test is McNemar's, over the standard items.
    """

    def failed(row: FileRow) -> float:
        return 1 if (item := pairs.items[row]).score is None else item.failed_epochs

    groups: dict[str, dict[FileRow, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in (row for row in pairs.variants if row.partner):
        for name in (quoted(row.dialect), "the dialects together"):
            groups[name][row.original].append(failed(row))
    for name, group in groups.items():
        differences = [fmean(own) - failed(original) for original, own in group.items()]
        if abs(sum(differences)) > _CLEARLY * math.hypot(*differences):
            standard, variant = fmean(map(failed, group)), fmean(map(fmean, group.values()))
            return (
                f"Errors and missing scores hit {variant:.1%} of the items in {name} and "
                f"{standard:.1%} of their standard items, and the gap leaves those out. Run them "
                "again or, if a failure is a wrong answer, give them the score 0."
            )
    return None


def _with_remedy(doubt: Doubt) -> Doubt:
    remedy = f"If that is as it should be, pass --accept {doubt.check}."
    return replace(doubt, message=f"{doubt.message} {remedy}")


def _without_data_check(message: str) -> str:
    """Reword a message of the checks on tables, since `data check` does not read logs."""
    message = message.replace("`dialectgap data check` lists them. ", "")
    return re.sub("`dialectgap data check` lists (.*) under", r"The checks suspect \1 as", message)
