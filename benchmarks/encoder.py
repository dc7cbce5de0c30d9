"""Time an NLI classifier under dialectgap and its peers, on the same Basque items in one run.

It needs the `bench` extra.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from models import ENCODERS, Chosen, add_model_flags, alone, chosen_model, median_rate, peak_memory
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer, pipeline

from dialectgap.data.catalogue import load_benchmark
from dialectgap.errors import require
from dialectgap.storage.files import digest
from dialectgap.systems.model import DEFAULT_MODEL, Model
from dialectgap.systems.opening import open_system
from dialectgap.tasks.example import Item, Texts
from dialectgap.tasks.label import NLI

Predict = Callable[[list[Texts]], list[str]]


def plain_model(chosen: Chosen) -> Any:
    placed = {"dtype": chosen.dtype, "device_map": chosen.device}
    return AutoModelForSequenceClassification.from_pretrained(chosen.name, **placed).eval()


def ours(chosen: Chosen, scratch: Path) -> Predict:
    system = open_system(Model(chosen.name, device=chosen.device, dtype=chosen.dtype), NLI)
    system.load()

    def predict(items: list[Texts]) -> list[str]:
        labels = {each.texts: str(each.label) for each in system.predict([*map(Item, items)])}
        return [labels[item] for item in items]

    return predict


def authors(chosen: Chosen, scratch: Path) -> Predict:
    model, tokenizer = plain_model(chosen), AutoTokenizer.from_pretrained(chosen.name)
    fixed = {"padding": "max_length", "max_length": 128, "truncation": True, "return_tensors": "pt"}

    @torch.inference_mode()
    def predict(items: list[Texts]) -> list[str]:
        batches = (tokenizer(items[n : n + 8], **fixed) for n in range(0, len(items), 8))
        best = (model(**batch.to(model.device)).logits.argmax(-1).tolist() for batch in batches)
        return [NLI.labels[n] for batch in best for n in batch]

    return predict


def transformers_pipeline(chosen: Chosen, scratch: Path) -> Predict:
    classify = pipeline(
        "text-classification", chosen.name, dtype=chosen.dtype, device=chosen.device
    )
    return lambda items: [
        answer["label"]
        for answer in classify([{"text": p, "text_pair": h} for p, h in items], batch_size=32)
    ]


def export_onnx(chosen: Chosen, scratch: Path) -> None:
    inputs = AutoTokenizer.from_pretrained(chosen.name)([("a b", "c d")] * 2, return_tensors="pt")
    names = ["input_ids", "attention_mask"]
    torch.onnx.export(
        plain_model(chosen),
        tuple(inputs[name] for name in names),
        scratch / "model.onnx",
        input_names=names,
        dynamic_axes={name: {0: "batch", 1: "length"} for name in names},
        dynamo=False,
    )
    os.sync()  # Writing a gigabyte in the background would slow the first contender.


def onnx_runtime(chosen: Chosen, scratch: Path) -> Predict:
    import onnxruntime

    session = onnxruntime.InferenceSession(scratch / "model.onnx")
    tokenizer = AutoTokenizer.from_pretrained(chosen.name)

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


def measure(
    name: str, chosen: Chosen, items: list[Texts], scratch: Path
) -> tuple[float, float, list[str]]:
    """Return a contender's median items a second, its peak memory in GB, and its labels."""
    predict = CONTENDERS[name](chosen, scratch)
    predict(items[:4])
    rate, labels = median_rate(predict, items)
    return rate, peak_memory(chosen.device), labels


def matrix_limit(chosen: Chosen, items: list[Texts]) -> tuple[float, float]:
    """Return torch's GFLOP/s, and the items a second if only the dense layers took time."""
    config, tokenizer = (c.from_pretrained(chosen.name) for c in (AutoConfig, AutoTokenizer))
    width, inner = config.hidden_size, config.intermediate_size
    rows, times = 2048 if chosen.device == "cpu" else 65_536, []
    placed = {"device": chosen.device, "dtype": getattr(torch, chosen.dtype)}
    left, right = torch.randn(rows, width, **placed), torch.randn(width, inner, **placed)
    for _ in range(20):
        started = time.perf_counter()
        (left @ right)[0, 0].item()  # Reading a result waits for a GPU.
        times.append(time.perf_counter() - started)
    flops = 2 * rows * width * inner / min(times)
    tokens = sum(len(tokenizer(*item).input_ids) for item in items) / len(items)
    for_a_token = 2 * config.num_hidden_layers * (4 * width * width + 2 * width * inner)
    return flops / 1e9, flops / (tokens * for_a_token)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=144)
    add_model_flags(parser, DEFAULT_MODEL, ENCODERS)
    arguments = parser.parse_args()
    distinct = sorted({e.texts for e in load_benchmark("xnlivar-eu").examples()}, key=digest)
    items, texts = distinct[: arguments.items], [" ".join(item) for item in distinct]
    with chosen_model(arguments, texts) as chosen, tempfile.TemporaryDirectory() as scratch:
        # The default build of ONNX Runtime is for float32 on a CPU.
        with_onnx = (chosen.device, chosen.dtype) == ("cpu", "float32")
        if with_onnx:
            require("onnxruntime", "This script")
            alone(export_onnx, chosen, Path(scratch))
        gflops, limit = alone(matrix_limit, chosen, items)
        names = [name for name, run in CONTENDERS.items() if with_onnx or run is not onnx_runtime]
        runs = {name: alone(measure, name, chosen, items, Path(scratch)) for name in names}
    our_rate, _, our_labels = runs["dialectgap"]
    print(f"\n{chosen.title}: {len(items)} items of xnlivar-eu\n")
    print("| | Pairs/s | dialectgap is | Same labels | Peak memory |\n|---|--:|--:|--:|--:|")
    for name, (rate, peak, labels) in runs.items():
        same = sum(a == b for a, b in zip(labels, our_labels, strict=True))
        speed = f"{rate:.1f} | {our_rate / rate:.2f}×"
        print(f"| {name} | {speed} | {same}/{len(items)} | {peak:.1f} GB |")
    print(
        f"\ntorch multiplies matrices at {gflops:.0f} GFLOP/s here, which allows {limit:.1f} "
        f"pairs/s. dialectgap reaches {our_rate / limit:.0%} of that."
    )


if __name__ == "__main__":
    main()
