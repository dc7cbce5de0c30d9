"""Leave out of a benchmark the items that a system or its rewriter has learned from."""

from collections import defaultdict
from collections.abc import Set
from dataclasses import replace
from functools import cache

from dialectgap.edits.words import find_words
from dialectgap.errors import InputError, counted
from dialectgap.storage.model_folder import sentence_hash
from dialectgap.tasks.benchmark import Benchmark

_FEWEST_WORDS, _FEW_SOURCES = 3, 2
_FEW_IMITATED = 0.05  # Unrelated sets may share a few short sentences.


def own_sentences(benchmark: Benchmark) -> dict[int, set[str]]:
    """Return the hashes that give away each standard example or its variants, by its position.

    Wording that unrelated items share is not among them: an instruction that opens most items,
    or a later text that is short or recurs, such as the option "Paris" or "Which is true?".
    """
    hashed, length = cache(sentence_hash), cache(lambda text: len(find_words(text)))
    rows = [*enumerate(benchmark.standard), *((v.standard, v) for v in benchmark.variants)]
    sources = defaultdict(set)
    for _, example in rows:
        for text in {*example.texts, *example.seen}:
            sources[hashed(text)].add(example.source)
    most = max(_FEW_SOURCES, len({example.source for example in benchmark.standard}) // 2)

    found = defaultdict(set)
    for position, example in rows:
        for texts in {example.texts, example.seen}:
            # After an instruction, the next text is the item's main one, however short it is.
            main = (text for text in texts if text and len(sources[hashed(text)]) <= most)
            found[position].add(hashed(next(main, texts[0])))
            later = (hashed(text) for text in texts[1:] if length(text) >= _FEWEST_WORDS)
            found[position].update(each for each in later if len(sources[each]) <= _FEW_SOURCES)
    return found


def without_learned(benchmark: Benchmark, learned: Set[str], learner: str) -> Benchmark:
    """Return a benchmark without the items that have a learned sentence on either side.

    It counts them, and has a note on them. Raises InputError if no item is left, or if the
    variants were simulated from what was learned.
    """
    if not learned:
        return benchmark
    imitated = benchmark.simulation.learned if benchmark.simulation else ()
    if sum(each in learned for each in imitated) > _FEW_IMITATED * len(imitated):
        raise InputError(
            f"{benchmark.name} was simulated from dialect sentences that {learner} has learned "
            "from, so a score on it would be too good. Evaluate it on real dialect text."
        )
    own = own_sentences(benchmark)
    if not (seen := {at for at, hashes in own.items() if not hashes.isdisjoint(learned)}):
        return benchmark
    rest = benchmark.only(at not in seen for at in range(len(benchmark.standard)))
    if not (rest.variants if benchmark.variants else rest.standard):
        raise InputError(
            f"{learner} has learned from every item of {benchmark.name}, so a score on it would "
            "be too good. Evaluate it on other sentences."
        )
    items, pairs = len(seen), len(benchmark.variants) - len(rest.variants)
    counts = counted(items, "item") + (f" and their {counted(pairs, 'pair')}" if pairs else "")
    return replace(
        rest,
        learned=(benchmark.learned[0] + items, benchmark.learned[1] + pairs),
        notes=(*rest.notes, f"Left out because {learner} has learned from them: {counts}."),
    )
