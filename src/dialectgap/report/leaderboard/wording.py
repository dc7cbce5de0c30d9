"""A board in words and as a table: what it shows, how to read it, and what was left out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter

from dialectgap.analysis.caveats import voids_gap
from dialectgap.analysis.gap import Gap, gap_values
from dialectgap.analysis.headline import is_clear_gap
from dialectgap.analysis.leaderboard.boards import GAP_KEYS, SCORE_KEYS, Board, Standing
from dialectgap.analysis.leaderboard.entries import Entry
from dialectgap.errors import counted
from dialectgap.report.headline import is_note, warning
from dialectgap.report.phrases import capitalised, decimals, listed, points
from dialectgap.report.table import Column, Table, table_of
from dialectgap.report.words import Words, words_for

NO_GAP, WARNED = "†", "‡"
RANKS = (
    "Rank 2–4: paired tests, corrected for their number, leave only the second to fourth places "
    "open."
)
SEEDS = "±: standard deviation over seeds."
CLEAR = "*: a clear gap, corrected for the number of dialects."
NO_GAP_RANK = "A gap has no rank if it means nothing, or the system is not clearly above chance."
_MARKS = {NO_GAP: "the result says nothing about dialects", WARNED: "the result has a warning"}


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


def words_on(board: Board) -> Words:
    """Return the words for a board's kind of result."""
    return words_for(board.metric)


def ranks_gaps(board: Board) -> bool:
    """Tell whether a board ranks the systems by their gaps too."""
    return board.paired and words_on(board).has_verdicts and len(board.standings) > 1


def places(best: int | None, worst: int | None) -> str:
    """Return `1`, or `2–4` for a shared rank, or `none`."""
    return "–".join(map(str, dict.fromkeys([best, worst]))) if best else "none"


def lacks_gap_ranks(board: Board) -> bool:
    """Tell whether a board ranks gaps, but not all of them."""
    return ranks_gaps(board) and not all(each.gap_rank for each in board.standings)


def decimals_on(board: Board) -> int:
    """Return the decimals with which a board's scores add up to its gaps."""
    gaps = [each.gap for each in board.standings if each.gap and words_on(board).standard]
    return decimals(*((gap.standard_accuracy, gap.variant_accuracy) for gap in gaps))


def scores_of(standing: Standing, board: Board) -> tuple[str, str]:
    """Return the standard score and the ranked one, such as `71.2 ±0.4` for several seeds."""
    n = decimals_on(board)
    standard = f"{standing.gap.standard_accuracy:.{n}f}" if standing.gap else ""
    spread = "" if standing.accuracy_sd is None else f" ±{standing.accuracy_sd:.1f}"
    return standard, f"{standing.accuracy:.{n}f}{spread}"


def star(standing: Standing, gap: Gap) -> str:
    """Return the sign of a clear gap, or nothing."""
    return "*" * (is_clear_gap(gap) and not standing.nothing_measured)


def worst_dialects(board: Board) -> Iterator[str]:
    """Yield the dialect in which each system's gap is largest, if that gap is clear."""
    said = (
        (each, f"the {words_on(board).gap} is largest in {each.worst_dialect}.")
        for each in board.standings
        if each.worst_dialect and len(each.dialects) > 1 and not each.nothing_measured
        if (gap := each.dialects[each.worst_dialect]).points > 0 and is_clear_gap(gap)
    )
    yield from _by_systems(board, said)


def size_of(board: Board) -> str:
    """Return `600 pairs, 200 sources`."""
    return f"{counted(board.items, _unit(board))}, {counted(board.sources, 'source')}"


def _unit(board: Board) -> str:
    return "pair" if board.paired else "item"


def conclusion(board: Board) -> str:
    """Return who is ahead in dialect, and who has the smallest gap."""
    if len(board.standings) == 1:
        return f"{board.standings[0].system} is the only system here, so nothing is compared."
    return " ".join([_ahead(board), *_smallest_gap(board)])


def _ahead(board: Board) -> str:
    first, what = board.standings[0], board.metric + " in dialect" * board.paired
    if first.worst_rank == 1:
        return f"{first.system} has clearly the highest {what}."
    return f"{first.system} has the highest {what}, but is not clearly ahead of every other system."


def _smallest_gap(board: Board) -> Iterator[str]:
    if not ranks_gaps(board):
        return
    ranked = {each.system: each for each in board.standings if each.gap_rank}
    if len(ranked) < 2 or not (board.smallest_gap and (gap := ranked[board.smallest_gap].gap)):
        yield "The gaps are not compared, since fewer than two systems are clearly above chance."
        return
    own = ranked[board.smallest_gap]
    among = " of those clearly above chance" * (len(ranked) < len(board.standings))
    # Below zero, a lower gap is not a smaller one.
    size = (
        f"the {'smallest' if gap.points >= 0 else 'lowest'} gap{among}, {points(gap.points)} points"
    )
    if own.gap_worst_rank == 1:
        yield f"{own.system} has clearly {size}."
    else:
        yield f"{own.system} has {size}, but not clearly below every other."
    if other := board.higher_in_standard:
        yield f"That is no merit against {other}: it comes mostly from a lower standard score."


def differences(board: Board) -> Iterator[str]:
    """Yield the differences between two systems that overlapping ranks would hide."""
    by_name = {each.system: each for each in board.standings}
    for what, way, keys in [(board.metric, "higher", SCORE_KEYS), ("the gap", "smaller", GAP_KEYS)]:
        ranks, hidden, alone = attrgetter(*keys), [], []
        for name, each in by_name.items():
            _, worst, beaten, uncorrected = ranks(each)
            overlapping = [other for other in beaten if ranks(by_name[other])[0] <= worst]
            hidden += [f"for {name} than for {listed(overlapping)}"] * bool(overlapping)
            alone += [f"for {name} than for {listed(uncorrected)}"] * bool(uncorrected)
        if hidden:
            yield f"Although the ranks overlap, {what} is clearly {way} {'; '.join(hidden)}."
        if alone:
            yield (
                f"In `compare`, {what} is {way} {'; '.join(alone)}. Among this many systems, that "
                "may be chance."
            )


def legend(board: Board) -> Iterator[str]:
    """Yield how to read a board's table."""
    words = words_on(board)
    if gap := board.standings[0].gap:
        yield f"{words.say(words.legend, gap)} Each source text counts once."
        yield from filter(None, [words.limit])
    else:
        yield f"This benchmark has no variants, so it gives {words.measure} and no gap."
    yield RANKS
    if lacks_gap_ranks(board):
        yield NO_GAP_RANK
    if any(each.accuracy_sd is not None for each in board.standings):
        yield f"{SEEDS} The ranks allow for it; an interval is over sources alone."
    yield from marks_in(board.standings)


def board_table(board: Board) -> Table:
    """Return a row for each system."""
    words = words_on(board)
    rows = [
        (gap_values(s.gap) if s.gap else {})
        | {"rank": places(s.rank, s.worst_rank), "gap_rank": places(s.gap_rank, s.gap_worst_rank)}
        | dict(
            zip(("system", "standard", "score"), (name_of(s), *scores_of(s, board)), strict=True)
        )
        for s in board.standings
    ]
    columns = [Column("rank", "Rank", "written"), Column("system", "System", "text")]
    if board.paired:
        columns += [Column("standard", words.standard, "written")] * bool(words.standard)
        columns += [Column("score", words.variant, "written"), *words.gap_columns()]
        columns += [Column("gap_rank", "Gap rank", "written")] * ranks_gaps(board)
    else:
        columns += [Column("score", capitalised(board.metric), "written")]
    return table_of(
        rows,
        columns,
        title=f"{board.benchmark} · {size_of(board)}",
        finding=" ".join([conclusion(board), *differences(board)]),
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
