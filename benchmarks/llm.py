"""Time a local LLM beside lm-evaluation-harness, on `paper:chain` and on COPA's options.

It needs the `bench` extra, and downloads the data unless DIALECTGAP_DATA has it.
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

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
    model: str
    prompt: str
    task: Task

    def ours(self, answer):
        options = Model(self.model, prompt=self.prompt, answer=answer, device="cpu")
        return LocalLLM(options, find_checkpoint(self.model), self.task)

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

    model = HFLM(job.model, device="cpu", dtype="float32", batch_size=8)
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


def loop(job):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer, prompt = AutoTokenizer.from_pretrained(job.model), job.checked_prompt()
    model = AutoModelForCausalLM.from_pretrained(job.model, dtype="float32")

    def ask(texts):
        inputs = tokenizer(prompt.fill(texts), return_tensors="pt")
        output = model.generate(**inputs, max_new_tokens=5, do_sample=True, temperature=0.3)
        return tokenizer.decode(output[0, inputs.input_ids.shape[1] :])

    return lambda items: [ask(texts) for texts in items]


TITLES = {
    our_scoring: "dialectgap, `--answer score`",
    our_generating: "dialectgap, `--answer generate`",
    loop: "One-at-a-time `generate` loop",
    harness: "lm-evaluation-harness",
}
CASES = {
    "chain": ("xnlivar-eu", "paper:chain", (our_scoring, our_generating, loop, harness)),
    "copa": ("copa-hr", str(Path(__file__).with_name("copa.toml")), (our_scoring, harness)),
}


def measure(contender, job, items, clock):
    """Return the items a second, the peak memory in GB and the results, loading aside."""
    run = contender(job)
    run([tuple(f"Warm up {n}." for n in range(len(job.task.fields)))])
    start = clock()
    results = run(items)
    rate = len(items) / (clock() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return rate, peak * (1 if sys.platform == "darwin" else 1024) / 1e9, results


def choose_items(benchmark, number):
    """Return distinct items of the smallest `--limit` sample that has enough."""
    for limit in range(1, number + 1):
        items = sorted({example.texts for example in benchmark.sample(limit).examples()})
        if len(items) >= number:
            break
    return items[:number]


def run_case(case, arguments):
    """Print a case's table, and return the largest difference from the harness's scores."""
    name, prompt, contenders = CASES[case]
    benchmark = load_benchmark(name)
    job = Job(arguments.model, prompt, benchmark.task)
    chosen = choose_items(benchmark, arguments.items)
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    # The harness shares nothing between chain items, so evenly spaced ones give its rate.
    step = arguments.harness_every if case == "chain" else 1

    rates, peaks, results = {}, {}, {}
    for contender in contenders:
        if contender is loop and arguments.no_loop:
            continue
        print(f"Timing {TITLES[contender]}", file=sys.stderr)
        items = chosen[::step] if contender is harness else chosen
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            measured = process.submit(measure, contender, job, items, clock).result()
        rates[contender], peaks[contender], results[contender] = measured

    print(f"\n{job.model}, {len(chosen)} items of {name}, `{Path(prompt).name}`, float32, CPU")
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
    add = parser.add_argument
    add("--case", choices=CASES, help="run only this one")
    add("--items", type=int, default=120)
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    add("--no-loop", action="store_true", help="leave out the one-at-a-time loop")
    add("--harness-every", type=int, default=1, metavar="N", help="give it one chain item in N")
    add("--cpu-time", action="store_true", help="for a busy machine, with OMP_NUM_THREADS=1")
    arguments = parser.parse_args()
    worst = [run_case(case, arguments) for case in ([arguments.case] if arguments.case else CASES)]
    if not all(difference <= TOLERANCE for difference in worst):
        sys.exit(f"A difference is over {TOLERANCE}.")


if __name__ == "__main__":
    main()
