"""Count the requests that an evaluation still needs, without sending or writing anything."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dialectgap.errors import InputError
from dialectgap.evaluation.judge import Judge
from dialectgap.evaluation.prepare import Evaluation
from dialectgap.evaluation.reuse import choose_folder, goes_on, may_keep
from dialectgap.evaluation.scorers import Case, cases_of
from dialectgap.runs.records import Prediction
from dialectgap.runs.run import missing_items, read_predictions
from dialectgap.runs.writer import task_folder
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item

_BYTES_A_TOKEN = 4


@dataclass(frozen=True)
class Cost:
    """What one model must still be asked. Its fields are keys of `evaluate --dry-run --json`."""

    role: str
    """`system`, `translator` or `judge`."""
    name: str
    requests: int
    """Without any second questions after unclear replies."""
    prompt_tokens: int
    """A rough count, from the prompts' bytes."""
    exact: bool
    """False where the requests depend on answers that are yet to come, so that this is the most."""


def costs(evaluation: Evaluation, out: Path | None, *, fresh: bool, reuse: bool) -> list[Cost]:
    """Return what a call with this run folder would ask. Raises InputError where it would."""
    evaluation = replace(evaluation, dry_run=True)
    root = out or choose_folder(evaluation, fresh=fresh, reuse=reuse)
    reuse = reuse or goes_on(evaluation, root)
    keep, found = may_keep(evaluation, root, fresh=fresh, reuse=reuse), []
    for task, system in evaluation.systems.items():
        folder = task_folder(root, task)
        saved = read_predictions(folder) if keep else {}
        previews = [
            evaluation.rewriter.preview(b, folder if keep else None)
            for b in evaluation.benchmarks_of(task)
        ]
        untranslated = {text for _, texts in previews for text in texts}
        asked = [each if untranslated else system.match(each) for each, _ in previews]
        if untranslated:
            name, tokens = evaluation.cards[task].identity["translate"], _tokens(list(untranslated))
            found.append(Cost("translator", name, len(untranslated), tokens, exact=True))
        exact = not (untranslated or evaluation.precision)
        found.append(_cost("system", system, missing_items(asked, saved), exact))
        if isinstance(judge := evaluation.scorer, Judge):
            for benchmark in asked:
                kept = keep and judge.keeps(benchmark, folder, reuse)
                judged = read_predictions(judge.call(benchmark, folder).folder) if kept else {}
                items = [i for i in _judge_items(judge, benchmark, saved) if i not in judged]
                is_known = exact and not missing_items([benchmark], saved)
                found.append(_cost("judge", judge.system(benchmark), items, is_known))
    return found


def _judge_items(
    judge: Judge, benchmark: Benchmark, saved: Mapping[Item, Prediction]
) -> Iterator[Item]:
    """Yield what a judge is asked. A reply that is yet to come is taken to be like its question."""
    yield from map(judge.item, set(filter(None, cases_of(benchmark, saved))))
    for example in benchmark.examples():
        if example.item not in saved:
            yield judge.item(Case(example.texts, example.texts[0], example.label))


def _cost(role: str, system: System, items: Sequence[Item], exact: bool) -> Cost:
    try:
        prompts = list(map(system.render, items))
    except InputError:  # It takes the texts as they are.
        prompts = [" ".join(item.texts) for item in items]
    return Cost(role, system.card.name, len(items), _tokens(prompts), exact)


def _tokens(texts: Sequence[str]) -> int:
    return round(sum(len(text.encode()) for text in texts) / _BYTES_A_TOKEN)
