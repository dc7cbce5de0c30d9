"""Time a local LLM beside lm-evaluation-harness, on `paper:chain` and on COPA's options.

It needs the `bench` extra, and downloads the data unless DIALECTGAP_DATA has it.
"""

import argparse
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from models import (
    LANGUAGE_MODELS,
    Chosen,
    add_model_flags,
    alone,
    chosen_model,
    median_rate,
    peak_memory,
)

from dialectgap.backends.checkpoint import find_checkpoint
from dialectgap.data.catalogue import load_benchmark
from dialectgap.systems.llm.local import LocalLLM
from dialectgap.systems.llm.prompt import choose_prompt
from dialectgap.systems.model import Model
from dialectgap.tasks.example import Item
from dialectgap.tasks.task import Task

TOLERANCE = 1e-3


@dataclass(frozen=True)
class Job:
    model: Chosen
    prompt: str
    task: Task

    def ours(self, answer):
        name, device, dtype, _ = self.model
        options = Model(name, prompt=self.prompt, answer=answer, device=device, dtype=dtype)
        return LocalLLM(options, find_checkpoint(name), self.task)

    def checked_prompt(self):
        return choose_prompt(Model(prompt=self.prompt, answer="score"), self.task)


def our_scoring(job):
    system = job.ours("score")

    def run(items):
        scored = system.log_likelihoods([*map(Item, items)])
        scores = {question.item.texts: found for question, found in scored}
        return [score for texts in items for score in scores[texts].values()]

    return run


def our_generating(job):
    system = job.ours("generate")
    return lambda items: list(system.predict([*map(Item, items)]))


def harness(job):
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    name, device, dtype, _ = job.model
    model = HFLM(name, device=device, dtype=dtype, batch_size=8 if device == "cpu" else 32)
    prompt = job.checked_prompt()

    def run(items):
        # A prompt may end in the space that each answer begins with.
        pairs = [
            (prompt.fill(texts).rstrip(" "), answer)
            for texts in items
            for answer in prompt.continuations(texts).values()
        ]
        requests = [Instance("loglikelihood", {}, pair, 0) for pair in pairs]
        return [score for score, _ in model.loglikelihood(requests, disable_tqdm=True)]

    return run


TITLES = {
    our_scoring: "dialectgap, `--answer score`",
    our_generating: "dialectgap, `--answer generate`",
    harness: "lm-evaluation-harness",
}
CASES = {
    "chain": ("xnlivar-eu", "paper:chain", (our_scoring, our_generating, harness)),
    "copa": ("copa-hr", str(Path(__file__).with_name("copa.toml")), (our_scoring, harness)),
}


def measure(contender, job, items, clock):
    """Return the median items a second, the peak memory in GB and the results, loading aside."""
    run = contender(job)
    run([tuple(f"Warm up {n}." for n in range(len(job.task.fields)))])
    rate, results = median_rate(run, items, clock)
    return rate, peak_memory(job.model.device), results


def choose_items(benchmark, number):
    """Return distinct items of the smallest `--limit` sample that has enough."""
    for limit in range(1, number + 1):
        items = sorted({example.texts for example in benchmark.sample(limit).examples()})
        if len(items) >= number:
            break
    return items[:number]


def run_case(case, model, arguments):
    """Print a case's table, and return the largest difference from the harness's scores."""
    name, prompt, contenders = CASES[case]
    benchmark = load_benchmark(name)
    job = Job(model, prompt, benchmark.task)
    chosen = choose_items(benchmark, arguments.items)
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    # The harness shares nothing between chain items, so evenly spaced ones give its rate.
    step = arguments.harness_every if case == "chain" else 1

    rates, peaks, results = {}, {}, {}
    for contender in contenders:
        print(f"Timing {TITLES[contender]}", file=sys.stderr)
        items = chosen[::step] if contender is harness else chosen
        measured = alone(measure, contender, job, items, clock)
        rates[contender], peaks[contender], results[contender] = measured

    print(f"\n{model.title}: {len(chosen)} items of {name}, `{Path(prompt).name}`")
    if step > 1:
        print(f"lm-evaluation-harness got one item in {step}.")
    unit = "Items/CPU second" if arguments.cpu_time else "Items/s"
    print(f"\n| | {unit} | Against lm-evaluation-harness | Peak memory |\n|---|--:|--:|--:|")
    for contender, rate in rates.items():
        figures = f"{rate:.2f} | {rate / rates[harness]:.2f}× | {peaks[contender]:.1f} GB"
        print(f"| {TITLES[contender]} | {figures} |")
    labels = len(job.task.labels)
    ours = [score for n, score in enumerate(results[our_scoring]) if n // labels % step == 0]
    worst = max(abs(a - b) for a, b in zip(ours, results[harness], strict=True))
    print(f"\nLargest difference from lm-evaluation-harness's log-likelihoods: {worst:.1e}")
    return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_model_flags(parser, "HuggingFaceTB/SmolLM2-135M-Instruct", LANGUAGE_MODELS)
    add = parser.add_argument
    add("--case", choices=CASES, help="run only this one")
    add("--items", type=int, default=120)
    add("--harness-every", type=int, default=1, metavar="N", help="give it one chain item in N")
    add("--cpu-time", action="store_true", help="for a busy machine, with OMP_NUM_THREADS=1")
    arguments = parser.parse_args()
    cases = [arguments.case] if arguments.case else CASES
    texts = [" ".join(e.texts) for case in cases for e in load_benchmark(CASES[case][0]).examples()]
    with chosen_model(arguments, texts) as model:
        worst = [run_case(case, model, arguments) for case in cases]
    if model.dtype == "float32" and not all(difference <= TOLERANCE for difference in worst):
        sys.exit(f"A difference is over {TOLERANCE}.")


if __name__ == "__main__":
    main()
