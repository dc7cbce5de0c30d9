"""A small parallel set, and the logs that the real harness and the real Inspect write for it."""

import importlib.util
import json
import random
from dataclasses import dataclass
from pathlib import Path

import pytest

KEY = "sk-never-to-be-stored"


@dataclass(frozen=True)
class Question:
    id: str
    standard: str
    dialect: str
    gold: int


def _questions():
    chance = random.Random(0)
    for number in range(20):
        words = ["".join(chance.choices("aeioubdgklmnprst", k=6)) for _ in range(7)]
        text = " ".join(words) + "?"
        yield Question(f"q{number}", text, text.replace(words[2], words[2] + "h"), number % 3)


@pytest.fixture(scope="session")
def questions():
    return list(_questions())


@pytest.fixture(scope="session")
def api_key():
    return KEY


@dataclass(frozen=True)
class HarnessRun:
    folder: Path
    figures: dict

    def log(self, task):
        [path] = self.folder.rglob(f"samples_{task}_2*.jsonl")
        return path


def _harness_tasks(questions, prompt):
    from datasets import Dataset
    from lm_eval.api.task import ConfigurableTask

    choice = {
        "output_type": "multiple_choice",
        "doc_to_choice": "options",
        "doc_to_target": "label",
        "metric_list": [{"metric": name} for name in ("acc", "acc_norm", "mcc")],
    }
    first_letter = [{"function": "regex", "regex_pattern": "(l)"}, {"function": "take_first"}]
    generation = {
        "output_type": "generate_until",
        "doc_to_target": "answer",
        "generation_kwargs": {"until": ["\n"]},
        "metric_list": [{"metric": "exact_match"}],
        "filter_list": [
            {"name": "whole", "filter": [{"function": "take_first"}]},
            {"name": "first-letter", "filter": first_letter},
        ],
    }
    for side in ("standard", "dialect"):
        rows = [
            {
                "id": q.id,
                "original": q.standard[::-1],
                "question": getattr(q, side),
                "options": [f"{word} {q.id}" for word in ("no", "perhaps", "most certainly")],
                "label": q.gold,
                "answer": "l" if q.gold else "lol",  # The dummy model always says "lol".
                "topic": ["sport", "food"][q.gold % 2],
            }
            for q in questions
        ]
        for name, keys in {"choice": choice, "open": generation}.items():
            config = {
                "task": f"{name}_{side}",
                "custom_dataset": lambda rows=rows, **_: {"test": Dataset.from_list(rows)},
                "test_split": "test",
                "doc_to_text": prompt,
            }
            yield ConfigurableTask(config=config | json.loads(json.dumps(keys)))
        # A suite with a log for each subtask, whose dialect is another field of the same data.
        for subject, part in {"law": rows[:6], "sea_law": rows[6:13], "art": rows[13:]}.items():
            docs = [row | {side: row["question"]} for row in part]
            config = {
                "task": f"exam_{subject}" if side == "standard" else f"ScotsExam-{subject}_v2",
                "custom_dataset": lambda docs=docs, **_: {"test": Dataset.from_list(docs)},
                "test_split": "test",
                "description": f"Questions on {subject}.",
                "doc_to_text": "Q: {{" + side + "}}",
            }
            yield ConfigurableTask(config=config | json.loads(json.dumps(choice)))


@pytest.fixture(scope="session")
def harness(need, questions, tmp_path_factory):
    """Two models' logs. The second has another prompt, and examples in it."""
    need(importlib.util.find_spec("lm_eval"), "lm-eval, of the dev extra")
    from lm_eval.evaluator import simple_evaluate
    from lm_eval.loggers import EvaluationTracker
    from lm_eval.tasks import TaskManager

    runs = []
    for shots, prompt in [(0, "Q: {{question}}\nA:"), (2, "About {{topic}}: {{question}}")]:
        folder = tmp_path_factory.mktemp("harness")
        tracker = EvaluationTracker(output_path=str(folder))
        results = simple_evaluate(
            model="dummy",
            model_args=f"pretrained=lab/model-{shots},api_key={KEY}",
            tasks=list(_harness_tasks(questions, prompt)),
            task_manager=TaskManager(include_defaults=False),
            num_fewshot=shots,
            evaluation_tracker=tracker,
            bootstrap_iters=0,
            random_seed=shots,
        )
        samples = results.pop("samples")
        tracker.save_results_aggregated(results=results, samples=samples)
        for task, lines in samples.items():
            tracker.save_results_samples(task_name=task, samples=lines)
        runs.append(HarnessRun(folder, results["results"]))
    return runs


def _inspect_parts(in_dialect):
    """Return a solver that fails on some samples, and three scorers."""
    from inspect_ai.scorer import Score, accuracy, match, mean, scorer
    from inspect_ai.solver import solver

    broken = {("q0", 1), ("q0", 2), ("q1", 2)}

    @solver
    def flaky():
        async def solve(state, generate):
            if state.input in in_dialect and (state.sample_id, state.epoch) in broken:
                raise RuntimeError("the server went away")
            return state

        return solve

    @scorer(metrics=[accuracy()])
    def judge():
        async def score(state, target):
            return Score(value=random.Random(f"{state.input}{state.epoch}").choice("CIPN"))

        return score

    @scorer(metrics={"fluent": [mean()], "length": [mean()]})
    def rubric():
        async def score(state, target):
            return Score(value={"fluent": state.epoch / 4, "length": len(state.input)})

        return score

    return flaky, [match(), judge(), rubric()]


@pytest.fixture(scope="session")
def inspect_logs(need, questions, tmp_path_factory):
    """Each side's log, with two epochs, two reducers and three scorers, as `.eval` and as JSON.

    The model raises an error for q0 in dialect, and in one epoch for q1. `failed` stops there.
    `grown` gets most of its samples while it runs, and `other` has other settings.
    """
    need(importlib.util.find_spec("inspect_ai"), "inspect-ai, of the inspect extra")
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.log import write_eval_log
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.solver import generate, prompt_template

    def answer(messages, *_):
        output = ModelOutput.from_content("mockllm", str(sum(messages[-1].text.encode()) % 3))
        output.usage = ModelUsage()  # Or it would download a tokenizer to count.
        return output

    def task(side, name, fail_on_error, **changes):
        samples = [
            Sample(getattr(q, side), target=str(q.gold), id=q.id, metadata={"group": q.gold})
            for q in questions[:8]
        ]
        usual = {
            "dataset": samples,
            "solver": [flaky(), prompt_template("Answer this. {prompt}"), generate()],
            "epochs": inspect_ai.Epochs(2, ["mean", "max"]),
        }
        if name == "grown":
            waiting = [samples[2:]]

            async def more():
                return waiting.pop() if waiting else None

            usual["dataset"] = inspect_ai.SampleSource.from_samples(samples[:2], next_samples=more)
        options = usual | changes
        return inspect_ai.Task(name=name, scorer=scorers, fail_on_error=fail_on_error, **options)

    flaky, scorers = _inspect_parts({q.dialect for q in questions})
    folder = tmp_path_factory.mktemp("inspect")
    tasks = task("standard", "quiz", False), task("dialect", "scots", False)
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
            patch.setenv(variable, str(folder / "home"))
        logs = inspect_ai.eval(
            [
                *tasks,
                task("dialect", "failed", True),
                task("standard", "grown", False),
                task("dialect", "other", False, epochs=1, solver=generate(top_k=3)),
            ],
            model=get_model("mockllm/model", custom_outputs=answer, token=KEY),
            log_dir=str(folder),
            display="none",
            log_realtime=False,
        )
        for log in logs:
            as_json = Path(log.location).with_suffix(".json")
            write_eval_log(inspect_ai.log.read_eval_log(log.location), as_json)
    return {log.eval.task: log for log in logs}
