"""Measure a fix that is learned without pairs: the gap that it closes, its damage, and its cost.

Usage: python benchmarks/raw_text.py [SET...] [--messages N...]

The standard text is a set's learning split. The messages are one dialect's side of half of the
test split, and the other half is scored, both ways round, without what the fix has learned from.
For dialects that are close to their standard, it also learns from all of the test split's messages
together, and counts the word errors in those messages and the changes to their standard sides.
"""

import argparse
import random
import resource
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from multiprocessing import get_context
from pathlib import Path

from rapidfuzz.distance import Levenshtein
from wordfreq import top_n_list

import dialectgap
from dialectgap.edits.words import tokenise
from dialectgap.evaluation.unseen import without_learned
from dialectgap.storage.files import digest
from dialectgap.storage.model_folder import LEARNED, read_learned

SETS = ["xsid-de", "xsid-it", "sib200-it", "nusax"]
CLOSE_SETS = ["xsid-no", "sib200-ar"]
STANDARD_SENTENCES = 2_000


def measure_closing(name: str) -> str:
    """Return a set's row of the table. Each pair counts once."""
    # Here, so that the processes which measure memory do not load scikit-learn.
    from normaliser_safety import LEARNING_SPLITS, load, negations, standard_texts, word_model

    learning, test = load(f"{name}:{LEARNING_SPLITS[name]}"), load(name)
    model, language, count = word_model(learning), test.language, Counter()
    ordered = sorted(standard_texts(test), key=digest)
    for half in set(ordered[::2]), set(ordered[1::2]):
        raw = test.only(example.texts[0] in half for example in test.standard)
        rest = test.only(example.texts[0] not in half for example in test.standard)
        for dialect in sorted({variant.dialect for variant in test.variants}):
            messages = [v.texts[0] for v in raw.variants if v.dialect == dialect]
            with tempfile.TemporaryDirectory() as out:
                found = dialectgap.adapt(dialect_text=messages, standard_text=learning, out=out)
                fix = dialectgap.Normaliser.load(found)
                held = without_learned(rest, read_learned(Path(out) / LEARNED), "the fix")
            own = [variant for variant in held.variants if variant.dialect == dialect]
            texts = {"dialect": [v.texts[0] for v in own]}
            texts["standard"] = [held.standard[v.standard].texts[0] for v in own]
            texts |= {f"{side} fixed": list(map(fix, each)) for side, each in texts.items()}
            for side, each in texts.items():
                count[side] += sum(model.predict(each) == [variant.label for variant in own])
            count["pairs"] += len(own)
            for variant, standard, fixed, standard_fixed in zip(*texts.values(), strict=True):
                meant, before, after = (negations(t, language) for t in (standard, variant, fixed))
                count["changed"] += standard_fixed != standard
                count["negated"] += bool(meant and before)
                count["lost"] += after < min(meant, before)
    standard, before, after, standard_after = (
        100 * count[side] / count["pairs"]
        for side in ("standard", "dialect", "dialect fixed", "standard fixed")
    )
    return (
        f"| `{name}` | {count['pairs']:,} | {standard:.1f} | {before:.1f} → {after:.1f} | "
        f"{(after - before) / (standard - before):.0%} | {standard_after - standard:z.1f} | "
        f"{count['changed'] / count['pairs']:.1%} | {count['lost']} of {count['negated']:,} |"
    )


def measure_harm(name: str) -> str:
    """Return a row with the word errors of the messages, and of their standard sides."""
    from normaliser_safety import LEARNING_SPLITS, load, standard_texts

    learning, test = load(f"{name}:{LEARNING_SPLITS[name]}"), load(name)
    known = standard_texts(learning)
    pairs = {(v.texts[0], test.standard[v.standard].texts[0]) for v in test.variants}
    pairs = {(variant, standard) for variant, standard in pairs if standard not in known}
    with tempfile.TemporaryDirectory() as out:
        messages = [variant for variant, _ in pairs]
        found = dialectgap.adapt(dialect_text=messages, standard_text=learning, out=out)
        fix = dialectgap.Normaliser.load(found)

    def errors(pairs: list[tuple[str, str]]) -> float:
        words = [[[t.folded for t in tokenise(text) if t.is_word] for text in p] for p in pairs]
        return sum(Levenshtein.distance(*both) for both in words) / sum(len(b) for _, b in words)

    before, after = errors(list(pairs)), errors([(fix(variant), s) for variant, s in pairs])
    standard = [(fix(text), text) for text in {text for _, text in pairs}]
    changed = sum(fixed != text for fixed, text in standard)
    figures = f"{before:.1%} → {after:.1%} | {changed} of {len(standard)}"
    return f"| `{name}` | {len(pairs):,} | {figures} |"


def measure_learning(count: int) -> str:
    """Return a row with the cost of `adapt` on messages of about 15 respelled German words."""
    chance, german = random.Random(0), [w for w in top_n_list("de", 200_000) if w.isalpha()]
    weights = list(accumulate(1 / rank for rank in range(1, len(german) + 1)))  # Zipf's law.
    lines = [
        " ".join(chance.choices(german, cum_weights=weights, k=chance.randint(5, 25)))
        for _ in range(STANDARD_SENTENCES + count)
    ]
    standard = lines[:STANDARD_SENTENCES]
    messages = [
        t.replace("ei", "oa").replace("en", "n").replace("a", "o") for t in lines[len(standard) :]
    ]
    with tempfile.TemporaryDirectory() as out:
        started = time.process_time()
        dialectgap.adapt(dialect_text=messages, standard_text=standard, out=out)
        seconds = time.process_time() - started
    unit = 1e9 if sys.platform == "darwin" else 1e9 / 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
    words = len({word for message in messages for word in message.split()})
    return f"| {count:,} | {words:,} | {seconds:.0f} | {peak:.2f} GB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=[*SETS, *CLOSE_SETS])
    parser.add_argument("--messages", type=int, nargs="*", default=[1_250, 5_000, 20_000])
    arguments = parser.parse_args()
    print("| Messages | Distinct words | CPU seconds | Peak memory |\n" + "|--:" * 4 + "|")
    # Each task gets a new process, so that peak memory is its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for row in pool.map(measure_learning, arguments.messages):
            print(row, flush=True)
    print(
        "\n| Set | Pairs | Standard | In dialect | Closed | Change in standard | Standard changed "
        "| Negation lost |\n|---|" + "--:|" * 7
    )
    for name in (name for name in arguments.sets if name not in CLOSE_SETS):
        print(measure_closing(name), flush=True)
    print("\n| Set | Messages | Word errors | Standard sides changed |\n|---|--:|--:|--:|")
    for name in (name for name in arguments.sets if name in CLOSE_SETS):
        print(measure_harm(name), flush=True)


if __name__ == "__main__":
    main()
