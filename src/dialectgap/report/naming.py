"""What a reader calls a benchmark and its task: "Basque", and not the name of a file."""

import langcodes

from dialectgap.analysis.scored import Scored
from dialectgap.report.phrases import listed
from dialectgap.tasks.answer import AnswerTask
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.choice import ChoiceTask
from dialectgap.tasks.label import NLI, LabelTask

_MOST_LABELS = 4


def language_of(benchmark: Benchmark) -> str | None:
    """Return the English name of a benchmark's language, or what its file says if it has none."""
    code = benchmark.language
    if not code or not langcodes.tag_is_valid(code):
        return code
    return langcodes.get(code).language_name()


def what_was_asked(scored: Scored) -> str:
    """Return the end of a sentence that starts with "The model"."""
    task = scored.benchmark.task
    if isinstance(task, LabelTask):
        if task.fields == NLI.fields:
            return "was asked whether one sentence follows from another"
        names = dict(task.asking.names)
        labels = [f"“{names.get(label, label)}”" for label in task.labels]
        each = "each text" if len(task.fields) == 1 else "each item"
        if len(labels) > _MOST_LABELS:
            some = listed(labels[:2])
            return f"was asked to give {each} one of {len(labels)} labels, such as {some}"
        *others, last = labels
        return f"was asked to label {each} {' or '.join(filter(None, [', '.join(others), last]))}"
    if isinstance(task, ChoiceTask):
        return "was asked to choose the right option for each question"
    if isinstance(task, AnswerTask):
        how = "with a number" if task.match == "number" else "in its own words"
        return f"was asked to answer each question {how}"
    by = ", ".join(f"{key} {value}" for key, value in scored.matching.items())
    return "was asked and scored by another tool" + f" ({by})" * bool(by)
