"""Find a Hugging Face model and say exactly which weights it has, without loading them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dialectgap.errors import InputError
from dialectgap.storage.hashing import digest, file_digest

_MODEL_FILES = {".safetensors", ".bin", ".json", ".model", ".spm", ".txt", ".jinja"}


@dataclass(frozen=True)
class Checkpoint:
    """A model's location and configuration."""

    location: str
    """A name on the Hub, or an absolute path."""
    revision: str | None
    """The Hub's commit. A folder has none."""
    config: Mapping[str, Any]

    @property
    def name(self) -> str:
        """The name for people."""
        return self.location if self.revision else Path(self.location).name

    def identity(self) -> dict[str, str]:
        """Return an identifier for these exact weights. For a folder, it is their hash."""
        if self.revision:
            return {"model": self.location, "revision": self.revision}
        files = sorted(p for p in Path(self.location).iterdir() if p.suffix in _MODEL_FILES)
        return {"weights": digest([(file.name, file_digest(file)) for file in files])}


def find_checkpoint(name: str, revision: str | None = None) -> Checkpoint:
    """Return the model in a folder or on the Hub. Raises InputError if there is none."""
    folder = Path(name).expanduser()
    if name and folder.is_dir():
        if revision:
            raise InputError(f"--revision does not apply: {name} is a folder.")
        return Checkpoint(str(folder.resolve()), None, _read_config(folder / "config.json"))

    from huggingface_hub import hf_hub_download

    try:
        config = Path(hf_hub_download(name, "config.json", revision=revision))
    except (OSError, ValueError) as error:
        raise InputError(
            f'Model "{name}" is not a folder, and could not be downloaded from Hugging Face '
            f"({type(error).__name__}). Check the name and the network; for a gated model, run "
            "`hf auth login`."
        ) from error
    return Checkpoint(name, config.parent.name, _read_config(config))


def _read_config(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"{path} is missing or is not JSON. Name a folder that `save_pretrained` wrote."
        ) from error
