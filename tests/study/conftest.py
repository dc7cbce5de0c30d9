import shutil
from pathlib import Path

import pytest

import dialectgap.data

STUDY = """
benchmarks = ["spanish.toml"]
seeds = [1]
data = { en = "train.tsv" }
training = { epochs = 2, batch_size = 16, learning_rate = 1e-3 }
slurm = { partition = "test", memory = "2G", time = "00:20:00" }

[encoders.tuned]
model = "tiny"

[encoders.ready]
model = "tiny"
fine_tune = false

[published]
source = "A paper"
notes = ["Mind its table 5."]
accuracy.tuned.model-transfer.spanish = { standard = 71.25, variant = 61.75 }
accuracy.absent.translate-test.spanish = { standard = 91.25 }
"""


@pytest.fixture
def study(tiny_encoder):
    """A study of a tiny encoder, on the bundled sample. It learns from one of its sources."""
    shutil.copytree(Path(dialectgap.data.__file__).parent / "catalogue/benchmarks/sample", "s")
    shutil.copytree(tiny_encoder, "s/tiny")
    Path("s/spanish.toml").write_text(
        'language = "es"\nstandard.file = "standard.tsv"\nvariants = [{ file = "variants.tsv" }]'
    )
    rows = Path("s/standard.tsv").read_text("utf-8").splitlines()[:4]
    labels = "entailment", "neutral", "contradiction"
    rows += [f"t{n}\tuna frase {n}\totra frase {n}\t{labels[n % 3]}" for n in range(56)]
    Path("s/train.tsv").write_text("\n".join(rows) + "\n", "utf-8")
    Path("s/study.toml").write_text(STUDY)
    return Path("s/study.toml")
