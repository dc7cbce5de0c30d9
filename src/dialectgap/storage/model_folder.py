"""What a model's folder says about itself, without loading the model."""

from pathlib import Path

from dialectgap.errors import InputError
from dialectgap.storage.hashing import digest, file_digest
from dialectgap.storage.toml import read_toml

# Not JSON, which would count towards the fingerprint of the model's weights.
TRAINING_RECORD = "training.toml"
TRAINING_KEYS = "training", "training_seed"
_MODEL_FILES = {".safetensors", ".bin", ".json", ".model", ".spm", ".txt", ".jinja"}


def weights_digest(folder: Path) -> str:
    """Return a hash of the files that decide a model's answers. Stored runs depend on it."""
    files = sorted(path for path in folder.iterdir() if path.suffix in _MODEL_FILES)
    return digest([(file.name, file_digest(file)) for file in files])


def training_of(folder: Path) -> dict[str, str]:
    """Return the seed with which `train` made a model, and a hash of all else that it used.

    The keys are `TRAINING_KEYS`. There are none if the folder has no record of a training.
    """
    try:
        record = read_toml(folder / TRAINING_RECORD, newest_format=1)
        seed, _ = record["settings"].pop("seed"), record.pop("result")
        return dict(zip(TRAINING_KEYS, (digest(record), str(seed)), strict=True))
    except (InputError, OSError, LookupError, AttributeError, TypeError):
        return {}
