"""Find a Hugging Face model and say exactly which weights it has, without loading them."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from dialectgap.errors import InputError
from dialectgap.storage.model_folder import weights_digest

log = logging.getLogger(__name__)

CONFIG, ADAPTER_CONFIG = "config.json", "adapter_config.json"
_WEIGHTS = [
    f + end for f in ("model.safetensors", "pytorch_model.bin") for end in ("", ".index.json")
]
_SAVED_MODELS = {".joblib", ".pkl", ".pickle", ".pt", ".pth", ".onnx", ".keras", ".h5", ".gguf"}


class NotACheckpointError(InputError):
    """A path holds something other than a Hugging Face model."""


@dataclass(frozen=True)
class Checkpoint:
    """A model's location and configuration."""

    location: str
    """A name on the Hub, or an absolute path."""
    revision: str | None
    """The Hub's commit. A folder has none."""
    config: Mapping[str, Any]
    adapter: Mapping[str, Any] | None = None
    """The configuration of the PEFT adapter at this location."""
    base: "Checkpoint | None" = None
    """The model under the adapter, unless its weights are at this location too."""
    offline: bool = False
    """Whether the Hub could not be reached, so that only files in the cache are used."""

    @property
    def name(self) -> str:
        """The name for people."""
        return self.location if self.revision else Path(self.location).name

    def identity(self) -> dict[str, str]:
        """Return an identifier for these exact weights. For a folder, it is their hash."""
        if self.revision:
            identity = {"model": self.location, "revision": self.revision}
        else:
            identity = {"weights": weights_digest(Path(self.location))}
        if self.adapter is not None:
            identity["adapter"] = str(self.adapter.get("peft_type")).lower()
        if self.base:
            identity |= {f"base_{key}": value for key, value in self.base.identity().items()}
        return identity

    def has_head(self, head: Literal["SequenceClassification", "TokenClassification"]) -> bool:
        """Tell whether its configuration names an architecture with this head."""
        return any(name.endswith(f"For{head}") for name in self.config.get("architectures") or ())

    def file(self, name: str) -> Path | None:
        """Return one of its files, downloaded if need be, or None if it has no such file."""
        if self.revision:
            return _download(self.location, self.revision, name, offline=self.offline)
        return path if (path := Path(self.location, name)).is_file() else None


def find_checkpoint(name: str, revision: str | None = None) -> Checkpoint:
    """Return the model or adapter in a folder or on the Hub. Raises InputError if there is none."""
    found = _find(name, revision)
    if found.adapter is None:
        return found
    if found.config and any(map(found.file, _WEIGHTS)):
        raise InputError(
            f"{found.name} has both a PEFT adapter and whole weights, which may or may not include "
            "it. Keep them in separate folders, and name the one that you mean."
        )
    named = base_name(found.location, found.adapter)
    remedy = f"Correct base_model_name_or_path in its {ADAPTER_CONFIG}."
    try:
        base = _find(named, None if Path(named).is_dir() else found.adapter.get("revision"))
    except InputError as error:
        raise InputError(
            f"{found.name} is a PEFT adapter, and its base model was not found. {error} {remedy}"
        ) from error
    if base.adapter is not None:
        raise InputError(f"The base of the adapter {found.name} is an adapter too. {remedy}")
    return replace(found, config={**base.config, **found.config}, base=base)


def base_name(location: str, adapter: Mapping[str, Any]) -> str:
    """Return an adapter's base model. A relative path may start here, or at a folder above it."""
    name = str(adapter.get("base_model_name_or_path") or "")
    starts = (Path(), *Path(location).parents) if Path(location).is_absolute() else ()
    folders = (start / Path(name).expanduser() for start in starts)
    return next((str(f.resolve()) for f in folders if name and (f / CONFIG).is_file()), name)


def needs_download(name: str, revision: str | None = None) -> bool:
    """Tell whether a name is no path, and no model that was fetched from the Hub before."""
    from huggingface_hub import try_to_load_from_cache

    if _is_path(name):
        return False
    try:
        cached = [
            try_to_load_from_cache(name, f, revision=revision) for f in (CONFIG, ADAPTER_CONFIG)
        ]
    except ValueError:  # No model on the Hub can have this name.
        return False
    return not any(isinstance(file, str) for file in cached)


def read_config(path: Path) -> dict[str, Any]:
    """Return a JSON file's keys. Raises InputError if it has none."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"{path} is missing or is not JSON. Name a folder that `save_pretrained` wrote."
        ) from error


def _is_path(name: str) -> bool:
    path = Path(name).expanduser()
    written_as_one = name.startswith((".", "/", "~")) or path.suffix.lower() in _SAVED_MODELS
    return bool(name) and (written_as_one or path.exists())


def _find(name: str, revision: str | None) -> Checkpoint:
    files = CONFIG, ADAPTER_CONFIG
    if _is_path(name):
        found = Checkpoint(str(_folder(name, revision)), None, {})
        config, adapter = map(found.file, files)
        if not (config or adapter):
            raise NotACheckpointError(
                f"{Path(found.location, CONFIG)} is missing. Name a folder that `save_pretrained` "
                "wrote."
            )
    else:
        # The Hub's client would retry at length for each file that a cached model does not have.
        offline = not (needs_download(name, revision) or _hub_answers(name, revision))
        config, adapter = (_download(name, revision, file, offline=offline) for file in files)
        if not (either := config or adapter):
            raise _not_downloaded(name)
        found = Checkpoint(name, either.parent.name, {}, offline=offline)
    return replace(
        found,
        config=read_config(config) if config else {},
        adapter=read_config(adapter) if adapter else None,
    )


def _folder(name: str, revision: str | None) -> Path:
    path = Path(name).expanduser()
    if path.is_dir():
        if revision:
            raise InputError(f"--revision does not apply: {name} is a folder.")
        return path.resolve()
    if path.suffix.lower() in _SAVED_MODELS:
        raise NotACheckpointError(f"{name} is not a Hugging Face model, which is a folder.")
    if not path.exists():
        raise InputError(f'Model "{name}" is not a folder. Check the path.')
    if any(path.with_name(config).is_file() for config in (CONFIG, ADAPTER_CONFIG)):
        raise InputError(f"{name} is one file of a model. Name its folder, {path.parent}.")
    raise NotACheckpointError(f"{name} is a file, and a Hugging Face model is a folder.")


def _hub_answers(name: str, revision: str | None) -> bool:
    from huggingface_hub import file_exists

    try:
        file_exists(name, CONFIG, revision=revision)
    except Exception:  # noqa: BLE001 (The types depend on the client's HTTP library.)
        return False
    return True


def _download(name: str, revision: str | None, file: str, *, offline: bool) -> Path | None:
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, file, revision=revision, local_files_only=offline))
    except (errors.EntryNotFoundError, errors.RepositoryNotFoundError):
        return None
    except (OSError, ValueError) as error:
        raise _not_downloaded(name, f" ({type(error).__name__})") from error


def _not_downloaded(name: str, cause: str = "") -> InputError:
    return InputError(
        f'Model "{name}" is not a folder, and could not be downloaded from Hugging Face{cause}. '
        "Check the name and the network; for a gated model, run `hf auth login`."
    )
