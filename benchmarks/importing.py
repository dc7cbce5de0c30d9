"""Measure the time and memory of `dialectgap import` on two large logs, and how soon it refuses.

Usage: python benchmarks/importing.py [MEGABYTES]

Each side's log has that size (500 by default; unpacked, for Inspect), except that Inspect's JSON
stays within its limit. The texts are made up. The Inspect logs are copies of one real sample.
"""

import copy
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from timing import timed_command

from dialectgap.importing.log import MAX_BYTES_AT_ONCE, MAX_STREAMED_BYTES

WORDS = ["".join(random.Random(n).choices("aeioubdgklmnprst", k=5)) for n in range(5000)]
SIDES = "standard", "dialect"


def items(side: str) -> Iterator[tuple[int, str, int]]:
    """Yield an id, a question of 300 characters and a score."""
    texts, scores = random.Random(0), random.Random(side)
    for number in range(sys.maxsize):
        words = texts.choices(WORDS, k=50)
        words[7] += "h" * (side == "dialect")
        yield number, " ".join(words), int(scores.random() < 0.7)


def write_harness_log(folder: Path, side: str, size: int, prompt_words: int) -> tuple[Path, int]:
    examples = " ".join(random.Random(1).choices(WORDS, k=prompt_words))
    path = folder / f"{side}.jsonl"
    with path.open("w") as file:
        for number, question, score in items(side):
            line = {
                "doc_id": number,
                "doc": {"question": question, "answer": str(number)},
                "target": str(number),
                "arguments": {"gen_args_0": {"arg_0": f"{examples} Q: {question} A:"}},
                "resps": [[f"{question[::-1]} {number}"]],
                "filtered_resps": [str(number)],
                "filter": "none",
                "metrics": ["exact_match"],
                "exact_match": float(score),
            }
            # Both sides stop at the same item.
            size -= file.write(json.dumps(line) + "\n") - 3 * (side == "dialect")
            if size <= 0:
                return path, number + 1
    raise AssertionError


@cache
def real_sample(folder: Path) -> tuple[dict, str]:
    """Return the header and the one sample of a log that Inspect itself writes."""
    script = """
import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match
output = ModelOutput.from_content("mockllm", "word " * 200)
output.usage = ModelUsage()
task = inspect_ai.Task([Sample("QUESTION", target="4", id="ID")], scorer=match(), name="quiz")
model = get_model("mockllm/model", custom_outputs=[output])
inspect_ai.eval(task, model=model, log_dir="real", log_format="json", display="none")
"""
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
    header = json.loads(next(folder.glob("real/*.json")).read_bytes())
    return header, json.dumps(header.pop("samples")[0])


def write_inspect_log(folder: Path, side: str, size: int, suffix: str) -> tuple[Path, int]:
    header, sample = copy.deepcopy(real_sample(folder))
    count = size // (len(sample) + 300 * sample.count("QUESTION") + 2400)
    chosen = [each for _, each in zip(range(count), items(side), strict=False)]
    header["eval"]["dataset"]["sample_ids"] = [f"q{number}" for number, _, _ in chosen]
    [reduction] = header.pop("reductions")
    reduced = reduction["samples"][0]
    reduction["samples"] = [reduced | {"sample_id": f"q{n}", "value": s} for n, _, s in chosen]
    header["results"]["scores"] = []
    scored = [re.sub(r'"value": ?"[CI]"', f'"value": "{letter}"', sample) for letter in "IC"]
    samples = (scored[s].replace("QUESTION", q).replace('"ID"', f'"q{n}"') for n, q, s in chosen)
    path = folder / f"{side}{suffix}"
    if suffix == ".json":
        start = json.dumps(header | {"reductions": [reduction]})[:-1]
        path.write_text(f'{start}, "samples": [{",".join(samples)}]}}')
        return path, count
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("header.json", json.dumps(header))
        archive.writestr("reductions.json", json.dumps([reduction]))
        for number, text in enumerate(samples):
            archive.writestr(f"samples/q{number}_epoch_1.json", text)
    return path, count


def write_oversized_log(folder: Path, side: str, size: int) -> tuple[Path, int]:
    path, _ = write_harness_log(folder, side, 10_000, 0)
    os.truncate(path, MAX_STREAMED_BYTES + 1)
    return path, 0


def timed(folder: Path, standard: Path, dialect: Path) -> tuple[float, float, int]:
    """Return the seconds, the peak GB and the exit code of one `dialectgap import`."""
    files = ["--standard", str(standard), "--variant", str(dialect), "--out", "run"]
    return timed_command(folder, "import", *files)


def main() -> None:
    size = int(float(sys.argv[1] if sys.argv[1:] else 500) * 1e6)
    as_json = min(size, MAX_BYTES_AT_ONCE * 95 // 100)
    cases: list[tuple[str, Callable[[Path, str, int], tuple[Path, int]], int]] = [
        ("lm-eval, long prompts", partial(write_harness_log, prompt_words=1500), size),
        ("lm-eval, short prompts", partial(write_harness_log, prompt_words=250), size),
        ("Inspect, .eval", partial(write_inspect_log, suffix=".eval"), size),
        ("Inspect, JSON", partial(write_inspect_log, suffix=".json"), as_json),
        ("Over the limit", write_oversized_log, MAX_STREAMED_BYTES),
    ]
    print("| Logs | MB each | Pairs | Seconds | Peak memory | Exit code |\n|---" + "|--:" * 5 + "|")
    for name, write, each in cases:
        with tempfile.TemporaryDirectory() as scratch:
            (standard, pairs), (dialect, _) = (write(Path(scratch), side, each) for side in SIDES)
            seconds, peak, code = timed(Path(scratch), standard, dialect)
        figures = f"{each / 1e6:,.0f} | {pairs:,} | {seconds:.1f} | {peak:.2f} GB | {code}"
        print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
