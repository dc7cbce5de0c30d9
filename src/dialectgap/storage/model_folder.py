"""What the folder of a model or a fix says about itself, and which sentences it learned from."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import regex

from dialectgap.errors import InputError, refuse_newer_format
from dialectgap.storage.files import digest, file_digest, replace_file
from dialectgap.storage.toml import read_toml

# Not JSON, which would count towards the fingerprint of the model's weights.
TRAINING_RECORD = "training.toml"
TRAINING_KEYS = "training", "training_seed"
_MODEL_FILES = {".safetensors", ".bin", ".json", ".model", ".spm", ".txt", ".jinja"}

# Not .txt or .json, which would count towards the fingerprint of a model's weights.
LEARNED = "learned.hashes"
_FORMAT = 1
_SAMPLE = 100
_HEADER = "# dialectgap: hashes of the sentences learned from, format"
_CONTENT = re.compile(rf"{_HEADER} (\d+)((?:\s+[0-9a-f]{{16}})*)\s*")
_NOT_WORDING = regex.compile(r"[\s\p{P}]+")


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


def sentence_hash(text: str) -> str:
    """Return a hash that ignores case, spacing and punctuation. Stored files depend on it."""
    wording = _NOT_WORDING.sub("", unicodedata.normalize("NFKC", text).casefold())
    return hashlib.sha256(wording.encode(errors="surrogatepass")).hexdigest()[:16]


def sample_of(hashes: Iterable[str]) -> tuple[str, ...]:
    """Return enough of some hashes to estimate which share of them another set has."""
    return tuple(sorted(set(hashes))[:_SAMPLE])


def save_learned(folder: Path, hashes: Iterable[str]) -> None:
    """Record in a folder the hashes of all that its contents were learned from."""
    lines = f"{_HEADER} {_FORMAT}", *sorted(set(hashes)), ""
    replace_file(folder / LEARNED, "\n".join(lines).encode())


def read_learned(file: Path | None) -> frozenset[str]:
    """Return the hashes in a `LEARNED` file, if one is named. Raises InputError if it is bad."""
    if file is None:
        return frozenset()
    if not file.is_file():
        raise InputError(
            f"{file} is missing, so it is not known which sentences must not be scored. Restore "
            "it, or learn again into a new folder."
        )
    text = file.read_text(encoding="utf-8", errors="replace")
    if version := re.match(rf"{_HEADER} (\d+)", text):
        refuse_newer_format(file, int(version[1]), _FORMAT)
    if not (found := _CONTENT.fullmatch(text)):
        raise InputError(f"{file} is damaged. Restore it, or learn again into a new folder.")
    return frozenset(found[2].split())
