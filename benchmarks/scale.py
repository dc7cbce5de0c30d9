"""Show how time and memory grow with the number of pairs, when predictions come from a file.

Usage: python benchmarks/scale.py [PAIRS...]
"""

import random
import sys
import tempfile
from pathlib import Path

from timing import timed_command

from dialectgap.tasks.label import NLI

WORDS = [f"word{number}" for number in range(5000)]


def write_tables(folder: Path, pairs: int) -> None:
    """Write made-up rows about as long as XNLIvar's, with every text distinct."""
    chance = random.Random(0)
    standard = ["prem_id\tpremise\thypothesis\tlabel"]
    variants = [f"{standard[0]}\tdialect"]
    answers = ["premise\thypothesis\tprediction\t" + "\t".join(f"p_{name}" for name in NLI.labels)]
    for source in range(pairs // 3):
        premise = " ".join(chance.choices(WORDS, k=12))
        for label in NLI.labels:
            hypothesis = " ".join(chance.choices(WORDS, k=7))
            standard.append(f"{source}\t{premise}\t{hypothesis}\t{label}")
            variants.append(f"{source}\t{premise}h\t{hypothesis}\t{label}\tdialect {source % 5}")
            for text in (premise, f"{premise}h"):
                answers.append(f"{text}\t{hypothesis}\t{chance.choice(NLI.labels)}\t.2\t.3\t.5")
    for name, lines in {"s": standard, "v": variants, "p": answers}.items():
        (folder / f"{name}.tsv").write_text("\n".join(lines))


def timed(folder: Path) -> tuple[float, float]:
    """Return the seconds and the peak GB of one `dialectgap evaluate`."""
    files = ["--standard", "s.tsv", "--variant", "v.tsv", "--predictions", "p.tsv"]
    seconds, peak, code = timed_command(folder, "evaluate", *files)
    if code:
        raise SystemExit("dialectgap evaluate failed.")
    return seconds, peak


def main() -> None:
    print("| Pairs | Seconds | Seconds for 10,000 pairs | Peak memory |\n|--:|--:|--:|--:|")
    for pairs in map(int, sys.argv[1:] or (37_500, 75_000, 150_000)):
        with tempfile.TemporaryDirectory() as scratch:
            write_tables(Path(scratch), pairs)
            seconds, peak = timed(Path(scratch))
        print(f"| {pairs:,} | {seconds:.1f} | {seconds / pairs * 1e4:.1f} | {peak:.2f} GB |")


if __name__ == "__main__":
    main()
