"""Turn what the checks find into the doubts and notes that every result on a benchmark shows."""

from collections import Counter, defaultdict

from dialectgap.data.checks import CHECKS
from dialectgap.data.paired import PairedRows
from dialectgap.data.rows import FileRow
from dialectgap.errors import InputError, counted, quoted, suggestion
from dialectgap.tasks.benchmark import Doubt

_DOUBTS = {name: check for name, check in CHECKS.items() if check.fault}


def find_doubts(rows: PairedRows) -> tuple[tuple[Doubt, ...], list[str]]:
    """Return the doubts, and notes on those that the user accepts and on a few suspect pairs.

    Raises InputError if the layout accepts a check that does not exist.
    """
    for name in set(rows.layout.accept) - set(_DOUBTS):
        hint = suggestion(name, _DOUBTS)
        raise InputError(f'There is no doubt "{name}" to accept.{hint} Use {", ".join(_DOUBTS)}.')
    left_out = (row for sides in (rows.skipped, rows.without_gold) for s in sides for row in s)
    standard = {*rows.standard, *rows.skipped.standard, *rows.without_gold.standard}

    def group(row: FileRow) -> str:
        return "standard rows" if row in standard else f"rows of {quoted(row.dialect)}"

    sizes = Counter(map(group, (*rows.used, *left_out)))
    doubts, notes = [], []
    for name, check in _DOUBTS.items():
        found: dict[str, dict[FileRow, str]] = defaultdict(dict)
        if rows.task.can_be_asked or check.of_logs:
            for row, message in (check.counts or check.find)(rows):
                found[group(row)].setdefault(row, message)
        shares = {where: len(found[where]) / sizes[where] for where in found}
        if not (over := [where for where in found if shares[where] >= check.doubt_from]):
            continue
        counts = [f"{len(found[where]):,} of {sizes[where]:,} {where}" for where in over]
        summary = f"Some rows {check.fault}: {', '.join(counts[:5] + ['…'] * bool(over[5:]))}."
        [(example, _)] = Counter(found[over[0]].values()).most_common(1)
        remedy = f"`dialectgap data check` lists them. If they are right, pass --accept {name}."
        if name in rows.layout.accept:
            notes.append(f"{summary} This was accepted.")
        else:
            voids_gap = max(shares.values()) >= check.voids_gap_from
            doubts.append(Doubt(name, f"{summary} See {example} {remedy}", voids_gap))
    unlike = [row for row in rows.variants if row.misfit]
    if unlike and not rows.layout.reviewed and not any(row.misaligned for row in unlike):
        notes.append(
            f'`dialectgap data check` lists {counted(len(unlike), "row")} under "misaligned". They '
            "were kept, because a few like them are normal in a correctly aligned set."
        )
    return tuple(doubts), notes
