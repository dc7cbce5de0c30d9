"""Tell labels that a benchmark lacks, which are wrong answers, from labels that are misread."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

from rapidfuzz.distance import DamerauLevenshtein

from dialectgap.errors import quoted, suggestion
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item
from dialectgap.tasks.task import Task

NO_ANSWER = "unk"
_SHORTEST_WORD = 5


def misread_label(benchmark: Benchmark, answers: Mapping[Item, str | None]) -> str | None:
    """Return why some answers seem to be the benchmark's labels in another form, if they do.

    Each side is judged apart, since a side that is misread alone would pass for a gap.
    """
    task = benchmark.task
    for side in (benchmark.standard, benchmark.variants) if task.labels else ():
        given = Counter(answers.get(example.item) for example in side)
        unknown = {a: n for a, n in given.most_common() if a and a not in task.labels}
        golds = {example.label for example in side}
        unused = golds - set(given) if all(example.item in answers for example in side) else set()
        for answer in unknown:
            meant = _meant(answer, task, unused)
            if meant or (unused and answer.isdecimal()):
                fault = (
                    f"{quoted(answer)} is no label, and may stand for "
                    f"{quoted(meant) if meant else 'one that is never given'}. Write the labels as "
                    "the benchmark does or, if it is another class, list it in a benchmark file."
                )
            elif 2 * sum(unknown.values()) > len(side):
                fault = f"{task.unknown_label(answer)} Most answers are such labels."
            else:
                continue
            first = next(example for example in side if answers.get(example.item) == answer)
            return f"on {quoted(first.texts[0])}: {fault}"
    return None


def _meant(answer: str, task: Task, unused: set[str]) -> str | None:
    """Return the label that an answer misspells or shortens, if there is one."""
    bare = _bare(answer)
    for label in task.labels:
        slip = min(len(bare), len(label)) >= _SHORTEST_WORD and not label[-1].isdecimal()
        if DamerauLevenshtein.distance(bare, _bare(label)) <= slip:
            return label
        # A label that is never given has probably been replaced.
        if label in unused and _bare(label).startswith(bare):
            return label
        if task.convention and suggestion(answer, [label]):
            return label
    return None


def _bare(label: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", label)) or label
