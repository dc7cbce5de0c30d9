"""Time a local LLM with `paper:chain`, beside lm-evaluation-harness and a one-at-a-time loop.

Usage: python benchmarks/llm.py [--items 120] [--model NAME]. It needs the `bench` extra.
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from dialectgap.backends.checkpoint import find_checkpoint
from dialectgap.data.catalogue import load_benchmark
from dialectgap.systems.llm.local import LocalLLM
from dialectgap.systems.llm.prompt import choose_prompt
from dialectgap.systems.model import Model
from dialectgap.tasks.example import Item
from dialectgap.tasks.label import NLI

TOLERANCE = 1e-3
WARM_UP = [("Gaur euria ari du.", "Eguzkia dago.")]


def paper_chain():
    return choose_prompt(Model(prompt="paper:chain"), NLI)


def ours(name, answer):
    options = Model(name, prompt="paper:chain", answer=answer, device="cpu")
    return LocalLLM(options, find_checkpoint(name), NLI)


def our_scoring(name):
    system = ours(name, "score")

    def run(items):
        scored = system.log_likelihoods([*map(Item, items)])
        scores = {question.item.texts: found for question, found in scored}
        return [scores[texts][label] for texts in items for label in NLI.labels]

    return run


def our_generating(name):
    system = ours(name, "generate")
    return lambda items: list(system.predict([*map(Item, items)]))


def harness(name):
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    model, prompt = HFLM(name, device="cpu", dtype="float32", batch_size=8), paper_chain()

    def run(items):
        # The prompt ends in the space that each answer begins with.
        pairs = [(prompt.fill(t), a.lstrip()) for t in items for a in prompt.answers.values()]
        requests = [Instance("loglikelihood", {}, pair, 0) for pair in pairs]
        return [score for score, _ in model.loglikelihood(requests, disable_tqdm=True)]

    return run


def loop(name):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer, prompt = AutoTokenizer.from_pretrained(name), paper_chain()
    model = AutoModelForCausalLM.from_pretrained(name, dtype="float32")

    def ask(texts):
        inputs = tokenizer(prompt.fill(texts), return_tensors="pt")
        output = model.generate(**inputs, max_new_tokens=5, do_sample=True, temperature=0.3)
        return tokenizer.decode(output[0, inputs.input_ids.shape[1] :])

    return lambda items: [ask(texts) for texts in items]


CONTENDERS = {
    "dialectgap, `--answer score`": our_scoring,
    "dialectgap, `--answer generate`": our_generating,
    "One-at-a-time `generate` loop": loop,
    "lm-evaluation-harness": harness,
}


def measure(contender, name, items):
    """Return the items a second, the peak memory in GB and the results, loading aside."""
    run = contender(name)
    run(WARM_UP)
    start = time.perf_counter()
    results = run(items)
    rate = len(items) / (time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return rate, peak * (1 if sys.platform == "darwin" else 1024) / 1e9, results


def choose_items(number):
    """Return distinct items of the smallest `--limit` sample of xnlivar-eu that has enough."""
    benchmark = load_benchmark("xnlivar-eu")
    for limit in range(1, number + 1):
        items = sorted({example.texts for example in benchmark.sample(limit).examples()})
        if len(items) >= number:
            break
    return items[:number]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=120)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    arguments = parser.parse_args()
    items = choose_items(arguments.items)

    rates, peaks, results = {}, {}, {}
    for title, contender in CONTENDERS.items():
        print(f"Timing {title}", file=sys.stderr)
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            measured = process.submit(measure, contender, arguments.model, items).result()
        rates[contender], peaks[contender], results[contender] = measured

    print(f"{arguments.model}, {len(items)} items of xnlivar-eu, `paper:chain`, float32, CPU\n")
    print("| | Items/s | Against lm-evaluation-harness | Against the loop | Peak memory |")
    print("|---|--:|--:|--:|--:|")
    for title, contender in CONTENDERS.items():
        rate = rates[contender]
        ratios = f"{rate / rates[harness]:.1f}× | {rate / rates[loop]:.1f}×"
        print(f"| {title} | {rate:.2f} | {ratios} | {peaks[contender]:.1f} GB |")
    worst = max(abs(a - b) for a, b in zip(results[our_scoring], results[harness], strict=True))
    print(f"\nLargest difference from lm-evaluation-harness's log-likelihoods: {worst:.1e}")
    if not worst <= TOLERANCE:
        sys.exit(f"That is over {TOLERANCE}.")


if __name__ == "__main__":
    main()
