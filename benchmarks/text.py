"""Time the scoring and the analyses of all of `ntrex-de`, beside sacreBLEU on the same sentences.

Usage: python benchmarks/text.py. The system copies its input. Times are the best of three, in
seconds of CPU time.
"""

import tempfile
import time
from collections.abc import Callable

from sacrebleu.metrics import CHRF

import dialectgap
from dialectgap.data.catalogue import load_benchmark


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def main() -> None:
    benchmark = load_benchmark("ntrex-de")
    replies, references = zip(*((e.texts[0], e.label) for e in benchmark.examples()), strict=True)
    with tempfile.TemporaryDirectory() as run:
        dialectgap.evaluate(benchmark, lambda text: text, out=run)
        contenders = {
            "sacreBLEU": lambda: CHRF().corpus_score(replies, [references]),
            "Scores, gaps and intervals": lambda: dialectgap.load(run),
            "Those and every analysis of the report": lambda: dialectgap.load(run).analyses(),
        }
        rounds = [{name: seconds(work) for name, work in contenders.items()} for _ in range(3)]
    best = {name: min(each[name] for each in rounds) for name in contenders}
    print("| | Seconds | Against sacreBLEU |\n|---|--:|--:|")
    for name, taken in best.items():
        print(f"| {name} | {taken:.1f} | {taken / best['sacreBLEU']:.2f}× |")


if __name__ == "__main__":
    main()
