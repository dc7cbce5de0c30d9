"""A board in words and as a table: what it shows, how to read it, and what was left out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from dialectgap.analysis.caveats import voids_gap
from dialectgap.analysis.gap import Gap, gap_values
from dialectgap.analysis.leaderboard.boards import Board, Standing
from dialectgap.analysis.leaderboard.entries import Entry
from dialectgap.errors import counted
from dialectgap.report.headline import is_note, warning
from dialectgap.report.phrases import capitalised, listed, points
from dialectgap.report.table import INTERVAL, Column, Table, table_of
from dialectgap.stats.intervals import is_clear

NO_GAP, WARNED = "†", "‡"
RANKS = (
    "Rank: 2–4 means that the system may be second to fourth. Paired tests, corrected for their "
    "number, rule out the other places."
)
SEEDS = "±: standard deviation over seeds."
CLEAR = "*: a clear gap, corrected for the number of dialects."
_MARKS = {NO_GAP: "the gap measures nothing", WARNED: "the result has a warning"}


def describe(entry: Entry) -> tuple[list[str], list[str]]:
    """Return an entry's warnings and notes. One that voids the gap comes first."""
    caveats = sorted(entry.caveats, key=voids_gap, reverse=True)
    notes = [warning(each) for each in caveats if is_note(each)]
    return [warning(each) for each in caveats if not is_note(each)], [*notes, *entry.notes]


def mark(standing: Standing) -> str:
    """Return the sign that follows a doubtful result, or nothing."""
    return NO_GAP if standing.nothing_measured else WARNED if standing.warnings else ""


def marks_in(standings: Iterable[Standing]) -> list[str]:
    """Return the meaning of each sign that some rows have."""
    used = set(map(mark, standings))
    return [f"{sign}: {meaning}." for sign, meaning in _MARKS.items() if sign in used]


def name_of(standing: Standing) -> str:
    """Return a system's name with its number of seeds and its sign."""
    seeds = f" ({len(standing.runs)} seeds)" if len(standing.runs) > 1 else ""
    return f"{standing.system}{seeds} {mark(standing)}".strip()


def places(standing: Standing) -> str:
    """Return `1`, or `2–4` for a shared rank."""
    return "–".join(map(str, sorted({standing.rank, standing.worst_rank})))


def accuracy_of(standing: Standing) -> str:
    """Return `71.2`, or `71.2 ±0.4` for several seeds."""
    sd = standing.accuracy_sd
    return points(standing.accuracy) + ("" if sd is None else f" ±{sd:.1f}")


def dialect_gap(standing: Standing, gap: Gap) -> str:
    """Return a dialect's gap, with a star if it is clear."""
    return points(gap.points) + "*" * (is_clear(gap.p_holm) and not standing.nothing_measured)


def worst_of(standing: Standing) -> str:
    """Return the worst dialect with its gap, or `none` if no dialect loses anything."""
    if (name := standing.worst_dialect) is None:
        return ""
    gap = standing.dialects[name]
    return f"{name} ({dialect_gap(standing, gap)})" if gap.points > 0 else "none"


def size_of(board: Board) -> str:
    """Return `600 pairs, 200 sources`."""
    return f"{counted(board.items, _unit(board))}, {counted(board.sources, 'source')}"


def _unit(board: Board) -> str:
    return "pair" if board.paired else "item"


def conclusion(board: Board) -> str:
    """Return who is ahead."""
    first, *others = board.standings
    what = f"{board.metric} in dialect" if board.paired else board.metric
    if not others:
        return f"{first.system} is the only system here, so nothing is compared."
    if first.worst_rank == 1:
        return f"{first.system} has clearly the highest {what}."
    if not any(each.better_than for each in board.standings):
        return f"No system has a clearly higher {what} than another."
    top = [each.system for each in board.standings if each.rank == 1]
    if len(top) == 1:
        return f"{top[0]} has the highest {what}, but is not clearly ahead of every other system."
    return f"{listed(top)} share the first rank: no system has a clearly higher {what}."


def legend(board: Board) -> Iterator[str]:
    """Yield how to read a board's table."""
    if board.paired:
        yield f"Standard, Dialect: {board.metric} (%) on the same items, each source counted once."
        yield f"Gap: Standard minus Dialect. Worst dialect: the one with the largest gap. {CLEAR}"
    else:
        yield f"This benchmark has no variants, so it gives {board.metric} (%) and no gap."
    yield RANKS
    if any(each.accuracy_sd is not None for each in board.standings):
        yield f"{SEEDS} The ranks allow for it; a gap's interval is over sources alone."
    yield from marks_in(board.standings)


def board_table(board: Board) -> Table:
    """Return a row for each system."""
    rows = [
        {"rank": places(s), "system": name_of(s), "accuracy": accuracy_of(s), "worst": worst_of(s)}
        | (gap_values(s.gap) if s.gap else {})
        for s in board.standings
    ]
    columns = [Column("rank", "Rank", "written"), Column("system", "System", "text")]
    if board.paired:
        columns += [
            Column("standard_accuracy", "Standard"),
            Column("accuracy", "Dialect", "written"),
        ]
        columns += [Column("points", "Gap"), INTERVAL, Column("worst", "Worst dialect", "text")]
    else:
        columns += [Column("accuracy", capitalised(board.metric), "written")]
    return table_of(
        rows,
        columns,
        title=f"{board.benchmark} · {size_of(board)}",
        finding=conclusion(board),
        note=" ".join([*legend(board), *coverage(board), *warnings(board)]),
        bold=[n for n, each in enumerate(board.standings) if each.rank == 1],
    )


def coverage(board: Board) -> Iterator[str]:
    """Yield what limits the items or the systems of a board."""
    if board.apart_from:
        why = "have under half of the items in"
        why = "are scored by another rule than those in" if board.has_other_rule else why
        yield (
            f"This table is for runs that {why} {board.apart_from}. Do not compare figures "
            "between the two tables."
        )
    if board.apart_from and not board.has_other_rule:
        yield (
            "`dialectgap compare` tests two runs on the items that they share."
            if board.has_text
            else "Items without a text are matched by id and dialect. If these are the same "
            "dialects, import them under the same names, with --variant DIALECT=LOG."
        )
    if board.other_names:
        yield f"Some runs have the same items under another name: {listed(board.other_names)}."
    if board.lacking:
        most = max(each.items_left_out for each in board.standings)
        lacks = listed([f"{name} lacks {n:,}" for name, n in board.lacking.items()])
        yield (
            f"The runs cover different items ({lacks}). All are compared on the "
            f"{counted(board.items, _unit(board))} in common, which leaves out up to {most:,} of "
            "a system's own."
        )
    if board.lost_dialects:
        yield f"Left out because some system lacks them: {listed(board.lost_dialects)}."


def warnings(board: Board) -> Iterator[str]:
    """Yield each warning once, after the systems that have it."""
    yield from _by_systems(board, ((s, w) for s in board.standings for w in s.warnings))


def system_notes(board: Board) -> Iterator[str]:
    """Yield each note that only some systems have, after their names."""
    yield from _by_systems(board, ((s, note) for s in board.standings for note in s.notes))


def _by_systems(board: Board, said: Iterable[tuple[Standing, str]]) -> Iterator[str]:
    systems = defaultdict(list)
    for standing, text in said:
        systems[text].append(standing.system)
    for text, names in systems.items():
        everyone = len(names) == len(board.standings) > 1
        yield f"{'All systems' if everyone else listed(names)}: {text}"
