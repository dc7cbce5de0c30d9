"""Count the normaliser's word errors on published normalisation sets, beside a baseline.

Usage: python benchmarks/word_errors.py FOLDER

FOLDER has a folder for each set, with train.norm and dev.norm. A line of those has a dialect word,
a tab and its standard form, and a line with no word ends a sentence. The baseline replaces each
word by its most frequent standard form. It is given the words' alignment, and the normaliser is
not. Word errors are the edit distance in words to the standard sentence, in lower case.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from dialectgap.rewriters.normaliser.learning import learn
from dialectgap.rewriters.normaliser.pairs import Pair

Sentence = list[tuple[str, str]]
FEW = 300


def read(path: Path) -> list[Sentence]:
    lines = path.read_text(encoding="utf-8").lower().split("\n")
    runs = groupby(lines, key=lambda line: bool(line.strip()))
    return [[line.partition("\t")[::2] for line in run] for filled, run in runs if filled]


def as_pair(sentence: Sentence) -> Pair:
    variant, standard = (" ".join(" ".join(side).split()) for side in zip(*sentence, strict=True))
    return Pair(standard, variant)


def most_frequent(sentences: list[Sentence]) -> Callable[[str], str]:
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for variant, standard in sentence:
            forms[variant][standard] += 1
    usual = {word: counts.most_common(1)[0][0] for word, counts in forms.items()}
    return lambda text: " ".join(usual.get(word, word) for word in text.split())


def error_rate(rewrite: Callable[[str], str], pairs: list[Pair]) -> float:
    both = [(rewrite(pair.variant).lower().split(), pair.standard.split()) for pair in pairs]
    return 100 * sum(Levenshtein.distance(*each) for each in both) / sum(len(s) for _, s in both)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    print("| Set | Pairs learned | Left as it is | Most frequent form | Normaliser |")
    print("|---|" + "--:|" * 4)
    for file in sorted(parser.parse_args().folder.glob("*/train.norm")):
        train = [one for one in read(file) if (p := as_pair(one)).standard and p.variant]
        test = list(map(as_pair, read(file.with_name("dev.norm"))))
        before = error_rate(str, test)
        for learned in random.Random(0).sample(train, FEW), train:
            fixes = most_frequent(learned), learn(map(as_pair, learned))
            rates = (error_rate(fix, test) for fix in fixes)
            cells = " | ".join(f"{rate:.1f} (−{1 - rate / before:.0%})" for rate in rates)
            print(f"| {file.parent.name} | {len(learned):,} | {before:.1f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
