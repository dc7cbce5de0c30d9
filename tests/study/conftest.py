import shutil
from pathlib import Path

import pytest

import dialectgap.data

STUDY = """
benchmarks = ["spanish.toml"]
seeds = [1]
data = { en = "standard.tsv" }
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
    """A study of a tiny encoder, with the bundled sample as its test and training set."""
    shutil.copytree(Path(dialectgap.data.__file__).parent / "catalogue/benchmarks/sample", "s")
    shutil.copytree(tiny_encoder, "s/tiny")
    Path("s/spanish.toml").write_text(
        'language = "es"\nstandard.file = "standard.tsv"\nvariants = [{ file = "variants.tsv" }]'
    )
    Path("s/study.toml").write_text(STUDY)
    return Path("s/study.toml")
