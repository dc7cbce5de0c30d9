"""Check the answers that a function returns, or that a prediction file holds.

A label that the benchmark lacks is a wrong answer, since a model may know more classes than a test
set has. But the benchmark's own labels in another form, on one side alone, would pass for a gap.
"""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from dialectgap.errors import quoted, suggestion
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example, Item
from dialectgap.tasks.task import Task

NO_ANSWER = "unk"
_ENOUGH_ITEMS = 5
"""Fewer items could follow a pattern by chance."""


def are_probabilities(scores: Mapping[str, float], task: Task) -> bool:
    """Tell whether scores add up to 1 but for rounding, and cover a closed set of labels."""
    return (
        math.isclose(sum(scores.values()), 1, abs_tol=0.02)
        and 0 <= min(scores.values()) <= max(scores.values()) <= 1
        and (not task.convention or all(map(scores.__contains__, task.labels)))
    )


def misread_label(
    benchmark: Benchmark, answers: Mapping[Item, str | None]
) -> tuple[Item, str] | None:
    """Return an item and the reason, if some answers seem to be the labels in another form."""
    task, dialects = benchmark.task, defaultdict(list)
    if not any(map(task.unknown_in, set(answers.values()))):
        return None
    for variant in benchmark.variants:
        dialects[variant.dialect].append(variant)
    sides = benchmark.standard, benchmark.variants
    for examples in (*sides, *dialects.values()):
        given = [answers.get(example.item) for example in examples]
        if not (unknown := Counter(name for answer in given for name in task.unknown_in(answer))):
            continue
        if task.has_tokens:
            if unknown.total() >= _ENOUGH_ITEMS and (
                fault := _foreign_types(task, examples, given)
            ):
                return fault
            continue
        for answer, label in _stand_ins(task, examples, given, unknown):
            return examples[given.index(answer)].item, (
                f"{quoted(answer)} is not a label, and may stand for {quoted(label)}. Write the "
                "labels as the benchmark does or, if it is another class, list it in a benchmark "
                "file."
            )
        # A model may well give up on most of one dialect, with a class such as "other".
        most = examples in sides and 2 * unknown.total() > len(examples)
        if most or unknown.total() == len(examples) >= _ENOUGH_ITEMS:
            [(answer, _)] = unknown.most_common(1)
            reason = f"{task.unknown_label(answer)} Most answers are not labels."
            return examples[given.index(answer)].item, reason
    return None


def _foreign_types(
    task: Task, examples: Sequence[Example], given: Sequence[str | None]
) -> tuple[Item, str] | None:
    """Return an item and the reason, if no predicted span has one of the benchmark's types."""
    if {name for answer in given for name in task.types_in(answer or "")} & task.sub_metrics.keys():
        return None
    at = next(at for at, answer in enumerate(given) if task.unknown_in(answer))
    return examples[at].item, (
        f"the type {quoted(task.unknown_in(given[at])[0])} is not the benchmark's, nor is that of "
        f"any other span on this side. Write the types as it does: {', '.join(task.sub_metrics)}."
    )


def _stand_ins(
    task: Task, examples: Sequence[Example], given: Sequence[str | None], unknown: Counter[str]
) -> Iterator[tuple[str, str]]:
    """Yield each unknown answer that stands for a label, with that label."""
    spellings = {_bare(label): label for label in task.labels}
    for answer in unknown:
        if label := spellings.get(_bare(answer)):
            yield answer, label
        # A well-known task has no further classes, so there a near miss is a spelling.
        elif task.convention:
            yield from ((answer, label) for label in task.labels if suggestion(answer, [label]))

    golds = Counter(example.label for example in examples)
    met = Counter((a, e.label) for a, e in zip(given, examples, strict=True) if a)
    used = set(given)
    replaced = {
        (answer, label): count
        for (answer, label), count in met.items()
        if answer in unknown
        and label not in used
        and 2 * count > max(golds[label], unknown[answer], 2)
        and not _differ_in_number(answer, label)
    }
    if sum(replaced.values()) >= _ENOUGH_ITEMS:
        yield from replaced

    # Labels that are numbers may be counted from 1 in place of 0, or the other way round.
    offsets = {(a, g): int(a) - int(g) for a, g in met if a.isdecimal() and g.isdecimal()}
    usual = Counter(offsets[pair] for pair in met.elements() if pair in offsets).most_common(1)
    for offset in (n for n, count in usual if abs(n) == 1 and count >= _ENOUGH_ITEMS):
        yield from (pair for pair in offsets if pair[0] in unknown and offsets[pair] == offset)


def _differ_in_number(answer: str, label: str) -> bool:
    """Tell whether both are numbered, but not alike: `faq4` and `faq40` are two classes."""
    first, second = re.findall(r"\d+", answer), re.findall(r"\d+", label)
    return bool(first and second and first != second)


def _bare(label: str) -> str:
    """Return a label without spaces and punctuation. A number keeps its sign and its point."""
    label = unicodedata.normalize("NFKC", label)
    return re.sub(r"(?<=[^\W\d])[\W_]+|[\W_]+(?!\d)", "", label) or label
