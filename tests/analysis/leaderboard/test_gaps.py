"""A leaderboard tests differences in gap, and praises no gap that is small for a bad reason."""

from dialectgap import compare, leaderboard


def board_of(folder):
    values = leaderboard(folder).to_dict()
    return {row["system"]: row for row in values["leaderboard"]}, values["benchmarks"][0]


def test_gaps_whose_intervals_overlap_are_told_apart_by_the_paired_test(run):
    run("runs/words", north=30, south=30)
    run("runs/bayes", north=22, south=22)
    rows, board = board_of("runs")
    assert rows["bayes"]["gap"]["high"] > rows["words"]["gap"]["low"]
    assert compare("runs/words", "runs/bayes")[0].gap.high < 0
    assert [(rows[n]["gap_rank"], rows[n]["gap_worst_rank"]) for n in rows] == [(1, 1), (2, 2)]
    assert (board["smallest_gap"], rows["bayes"]["smaller_gap_than"]) == ("bayes", ("words",))
    assert "bayes has clearly the smallest gap, 22.0 points" in board["conclusion"]
    assert "no merit" not in board["conclusion"]


def test_what_compare_finds_is_said_even_if_the_correction_leaves_the_ranks_open(run):
    for name, wrong in {"a": 20, "b": 26, "c": 27, "d": 27.5, "e": 28.5}.items():
        run(f"runs/{name}", north=wrong, south=wrong)
    rows, board = board_of("runs")
    for name in "bcde":
        is_clear = compare(f"runs/{name}", "runs/a")[0].gap.high < 0
        listed = rows["a"]["smaller_gap_than"] + rows["a"]["smaller_gap_uncorrected"]
        assert (name in listed) == is_clear
    assert "b" in rows["a"]["smaller_gap_uncorrected"]
    assert any(note.startswith("In `compare`, the gap is smaller") for note in board["notes"])


def test_a_system_at_chance_has_no_rank_by_its_gap(run):
    run("runs/good", north=10, south=10)
    run("runs/fair", north=30, south=30)
    run("runs/guess", standard=50, north=50, south=50)
    rows, board = board_of("runs")
    assert rows["guess"]["gap"]["points"] == 0
    assert (rows["guess"]["at_chance"], rows["guess"]["gap_rank"]) == (True, None)
    assert board["smallest_gap"] == "good"


def test_a_gap_that_is_small_through_a_lower_standard_score_is_no_merit(run):
    run("runs/good", north=20, south=20)
    run("runs/flat", standard=25, north=26, south=26)
    _, board = board_of("runs")
    assert board["smallest_gap"] == "flat"
    assert "no merit against good" in board["conclusion"]
