"""Time the default model under dialectgap and three peers, on the same Basque items in one run.

Usage: python benchmarks/encoder.py [--items N]    (needs the `bench` extra)
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer, pipeline

from dialectgap.data.catalogue import load_benchmark
from dialectgap.storage.files import digest
from dialectgap.systems.model import DEFAULT_MODEL, Model
from dialectgap.systems.opening import open_system
from dialectgap.tasks.example import Item, Texts
from dialectgap.tasks.label import NLI

Predict = Callable[[list[Texts]], list[str]]


def plain_model() -> Any:
    return AutoModelForSequenceClassification.from_pretrained(DEFAULT_MODEL, dtype="float32").eval()


def ours(scratch: Path) -> Predict:
    system = open_system(Model(device="cpu"), NLI)
    system.load()

    def predict(items: list[Texts]) -> list[str]:
        labels = {each.texts: str(each.label) for each in system.predict([*map(Item, items)])}
        return [labels[item] for item in items]

    return predict


def authors(scratch: Path) -> Predict:
    model, tokenizer = plain_model(), AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    fixed = {"padding": "max_length", "max_length": 128, "truncation": True, "return_tensors": "pt"}

    @torch.inference_mode()
    def predict(items: list[Texts]) -> list[str]:
        batches = (tokenizer(items[n : n + 8], **fixed) for n in range(0, len(items), 8))
        return [NLI.labels[n] for batch in batches for n in model(**batch).logits.argmax(-1)]

    return predict


def transformers_pipeline(scratch: Path) -> Predict:
    classify = pipeline("text-classification", DEFAULT_MODEL, dtype="float32", device="cpu")
    return lambda items: [
        answer["label"]
        for answer in classify([{"text": p, "text_pair": h} for p, h in items], batch_size=32)
    ]


def export_onnx(scratch: Path) -> None:
    inputs = AutoTokenizer.from_pretrained(DEFAULT_MODEL)([("a b", "c d")] * 2, return_tensors="pt")
    names = ["input_ids", "attention_mask"]
    torch.onnx.export(
        plain_model(),
        tuple(inputs[name] for name in names),
        scratch / "model.onnx",
        input_names=names,
        dynamic_axes={name: {0: "batch", 1: "length"} for name in names},
        dynamo=False,
    )
    os.sync()  # Writing a gigabyte in the background would slow the first contender.


def onnx_runtime(scratch: Path) -> Predict:
    import onnxruntime

    session = onnxruntime.InferenceSession(scratch / "model.onnx")
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MODEL)

    def predict(items: list[Texts]) -> list[str]:
        ordered, labels = sorted(items, key=lambda item: len(tokenizer(*item).input_ids)), {}
        for start in range(0, len(ordered), 16):
            batch = ordered[start : start + 16]
            inputs = tokenizer(batch, padding=True, return_tensors="np")
            [logits] = session.run(None, {i.name: inputs[i.name] for i in session.get_inputs()})
            labels.update(zip(batch, (NLI.labels[n] for n in logits.argmax(-1)), strict=True))
        return [labels[item] for item in items]

    return predict


CONTENDERS = {
    "dialectgap": ours,
    "The authors' settings (padded to 128, batch 8)": authors,
    "transformers pipeline (batch 32)": transformers_pipeline,
    "ONNX Runtime (sorted by length, batch 16)": onnx_runtime,
}


def measure(name: str, items: list[Texts], scratch: Path) -> tuple[float, float, list[str]]:
    """Return a contender's items a second, its peak memory in GB, and its labels."""
    predict = CONTENDERS[name](scratch)
    predict(items[:4])
    started = time.perf_counter()
    labels = predict(items)
    rate = len(items) / (time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return rate, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024), labels


def matrix_limit(items: list[Texts]) -> tuple[float, float]:
    """Return torch's GFLOP/s, and the items a second if only the dense layers took time."""
    config, tokenizer = (c.from_pretrained(DEFAULT_MODEL) for c in (AutoConfig, AutoTokenizer))
    width, inner = config.hidden_size, config.intermediate_size
    left, right, times = torch.randn(2048, width), torch.randn(width, inner), []
    for _ in range(20):
        started = time.perf_counter()
        left @ right
        times.append(time.perf_counter() - started)
    flops = 2 * 2048 * width * inner / min(times)
    tokens = sum(len(tokenizer(*item).input_ids) for item in items) / len(items)
    for_a_token = 2 * config.num_hidden_layers * (4 * width * width + 2 * width * inner)
    return flops / 1e9, flops / (tokens * for_a_token)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=144)
    distinct = {example.texts for example in load_benchmark("xnlivar-eu").examples()}
    items = sorted(distinct, key=digest)[: parser.parse_args().items]
    # Each task gets a new process, so that peak memory is its own.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as scratch, pool:
        pool.submit(export_onnx, Path(scratch)).result()
        runs = {n: pool.submit(measure, n, items, Path(scratch)).result() for n in CONTENDERS}
    our_rate, _, our_labels = runs["dialectgap"]
    print("| | Pairs/s | dialectgap is | Same labels | Peak memory |\n|---|--:|--:|--:|--:|")
    for name, (rate, peak, labels) in runs.items():
        same = sum(a == b for a, b in zip(labels, our_labels, strict=True))
        speed = f"{rate:.1f} | {our_rate / rate:.2f}×"
        print(f"| {name} | {speed} | {same}/{len(items)} | {peak:.1f} GB |")
    gflops, limit = matrix_limit(items)
    print(
        f"\ntorch multiplies matrices at {gflops:.0f} GFLOP/s here, which allows {limit:.1f} "
        f"pairs/s. dialectgap reaches {our_rate / limit:.0%} of that."
    )


if __name__ == "__main__":
    main()
