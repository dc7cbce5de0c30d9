"""Compare the gaps that `simulate` forecasts with the real ones.

Usage: python benchmarks/forecast.py [--dev] [--sources N] [--no-minilm] [--xnlivar] [--cache DIR]

The simulator and the models learn from a set's learning split, and its test split is scored,
without the items that both have. With --dev, the learning split is scored instead, in three folds;
all settings were chosen so. --sources lets the simulator learn from only so many sentences.
--xnlivar scores the default model on XNLIvar, in five folds by source, and nothing else.
"""

import argparse
import logging
import shelve
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import dialectgap
from dialectgap.adapting.training_pairs import TrainingPairs
from dialectgap.data.catalogue import load_benchmark
from dialectgap.evaluation.unseen import without_learned
from dialectgap.stats.forecast import forecast_range
from dialectgap.stats.intervals import Estimate, mean_difference
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Example

LEARNING_SPLITS = {
    "xsid-de": "dev",
    "xsid-it": "dev",
    "nusax": "train",
    "sib200-ar": "train",
    "sib200-it": "train",
}
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MINILM_ITEMS = {"dev": 150, "test": 250}

Store = MutableMapping[str, object]
Predict = Callable[[Sequence[Example]], Sequence[str]]


class Case(NamedTuple):
    """One model on one variety."""

    model: str
    benchmark: str
    dialect: str
    real: Estimate
    simulated: Estimate


class Trial(NamedTuple):
    """A held-out standard example, with a speaker's rewrite and the simulator's."""

    dialect: str
    standard: Example
    real: Example
    simulated: Example


@cache
def minilm() -> tuple[Callable, Callable]:
    from transformers import AutoModel, AutoTokenizer

    model = AutoModel.from_pretrained(MINILM).eval().requires_grad_(False)
    return AutoTokenizer.from_pretrained(MINILM), model


def embed(texts: Sequence[str], store: Store) -> list[object]:
    """Return the mean of MiniLM's states for each text."""
    if missing := {text for text in texts if text not in store}:
        tokeniser, model = minilm()
        ordered = sorted(missing, key=lambda text: len(tokeniser.tokenize(text)))
        for batch in (ordered[at : at + 16] for at in range(0, len(ordered), 16)):
            inputs = tokeniser(batch, padding=True, truncation=True, return_tensors="pt")
            mask = inputs["attention_mask"][..., None]
            means = (model(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1)
            store.update(zip(batch, means.numpy(), strict=True))
    return [store[text] for text in texts]


def fitted(features: object, examples: Sequence[Example]) -> Predict:
    model = make_pipeline(features, LogisticRegression(C=30, max_iter=500))
    model.fit([e.texts[0] for e in examples], [e.label for e in examples])
    return lambda asked: model.predict([e.texts[0] for e in asked])


def models(training: Benchmark, store: Store | None) -> Iterator[tuple[str, Predict]]:
    words = partial(TfidfVectorizer, sublinear_tf=True)
    letters = partial(words, analyzer="char_wb", ngram_range=(2, 5))
    for name, features in {"Words": words, "Letters": letters}.items():
        yield name, fitted(features(), training.standard)
        yield f"{name}, trained on the dialects too", fitted(features(), [*training.examples()])
    if store is not None:
        yield "MiniLM", fitted(FunctionTransformer(partial(embed, store=store)), training.standard)


def folds(whole: Benchmark, count: int) -> Iterator[tuple[Benchmark, Benchmark]]:
    """Yield what to learn from and what to score."""
    held_out = TrainingPairs(whole).in_folds(whole, count)
    for fold, training in enumerate(held_out.training):
        held = (held_out.fold_of.get(example.source) == fold for example in whole.standard)
        yield training.benchmark, whole.only(held)


def trials(training: Benchmark, test: Benchmark) -> list[Trial]:
    """Return a trial for each real pair, which so has the same item and dialect on both sides."""
    numbered = tuple(replace(e, id=str(at)) for at, e in enumerate(test.standard))
    with tempfile.TemporaryDirectory() as out:
        made = dialectgap.simulate(replace(test, standard=numbered), like=training, out=out)
    simulated = {(int(v.id), v.dialect): v for v in made.variants}
    return [
        Trial(v.dialect, test.standard[v.standard], v, simulated[v.standard, v.dialect])
        for v in test.variants
    ]


def losses(predict: Predict, asked: list[Trial]) -> Iterator[tuple[Trial, int, int]]:
    """Yield each trial with what the real rewrite loses and what the simulated one does."""
    sides = zip(*(trial[1:] for trial in asked), strict=True)
    right = ([int(a == e.label) for a, e in zip(predict(s), s, strict=True)] for s in sides)
    for trial, standard, real, simulated in zip(asked, *right, strict=True):
        yield trial, standard - real, standard - simulated


def gaps(found: list[tuple[Trial, int, int]]) -> list[Estimate]:
    """Return the real gap and the simulated one. Each source counts once."""
    by_source = defaultdict(list)
    for trial, *lost in found:
        by_source[trial.standard.source].append(lost)
    return [
        mean_difference([fmean(lost[side] for lost in own) for own in by_source.values()])
        for side in (0, 1)
    ]


def cases(split: str, sources: int | None, store: Store | None) -> Iterator[Case]:
    for name, learning_split in LEARNING_SPLITS.items():
        whole = learning = load_benchmark(f"{name}:{learning_split}")
        if split == "test":
            whole = without_learned(load_benchmark(name), TrainingPairs(learning).hashes, "It")
        first = {example.source for example in whole.standard[: MINILM_ITEMS[split]]}
        found = defaultdict(list)
        for training, test in [(learning, whole)] if split == "test" else folds(whole, 3):
            every = trials(training.sample(sources) if sources else training, test)
            for model, predict in models(training, store):
                asked = [t for t in every if model != "MiniLM" or t.standard.source in first]
                for lost in losses(predict, asked):
                    found[model, lost[0].dialect].append(lost)
        yield from (Case(model, name, dialect, *gaps(f)) for (model, dialect), f in found.items())


def print_table(every: list[Case]) -> None:
    groups = defaultdict(list)
    for case in every:
        groups[case.model].append(case)
    print("| Model | Cases | Real gaps | Mean error | Forecast less real | In the range | Width |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for model, group in {**groups, "All": every}.items():
        pairs = [(case.real.points, forecast_range(case.simulated)) for case in group]
        errors = [forecast.points - real for real, forecast in pairs]
        reals = [real for real, _ in pairs]
        print(
            f"| {model} | {len(group)} | {min(reals):.0f} to {max(reals):.0f} "
            f"| {fmean(map(abs, errors)):.1f} | {fmean(errors):+.1f} "
            f"| {sum(f.low <= real <= f.high for real, f in pairs)} "
            f"| {fmean(f.high - f.low for _, f in pairs):.1f} |"
        )
    plain = groups["Words"] + groups["Letters"]
    misses = [abs(forecast_range(case.simulated).points - case.real.points) for case in plain]
    print(f"\nWords and letters: mean error {fmean(misses):.2f}, largest {max(misses):.1f}")


def print_xnlivar(store: Store) -> None:
    from dialectgap.systems.opening import open_system

    def predict(examples: Sequence[Example]) -> list[str]:
        if missing := [*{e.item: None for e in examples if "\t".join(e.texts) not in store}]:
            system = open_system(dialectgap.Model(), benchmark.task)
            system.load()
            for answer in system.predict(missing):
                store["\t".join(answer.texts)] = answer.label
        return [store["\t".join(example.texts)] for example in examples]

    for benchmark in map(load_benchmark, ["xnlivar-eu", "xnlivar-es"]):
        every = [trial for fold in folds(benchmark, 5) for trial in trials(*fold)]
        real, simulated = gaps(list(losses(predict, every)))
        shown = (
            f"{e.points:.1f} ({e.low:.1f} to {e.high:.1f})"
            for e in (real, forecast_range(simulated))
        )
        print("{}: real gap {}, forecast {}".format(benchmark.name, *shown))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--sources", type=int)
    parser.add_argument("--no-minilm", action="store_true")
    parser.add_argument("--xnlivar", action="store_true")
    parser.add_argument("--cache", type=Path, help="A folder that keeps embeddings and answers.")
    arguments = parser.parse_args()
    logging.disable(logging.INFO)
    with (
        tempfile.TemporaryDirectory() as scratch,
        shelve.open(str((arguments.cache or Path(scratch)) / "forecast")) as store,
    ):
        if arguments.xnlivar:
            print_xnlivar(store)
        else:
            split = "dev" if arguments.dev else "test"
            print_table([*cases(split, arguments.sources, None if arguments.no_minilm else store)])


if __name__ == "__main__":
    main()
