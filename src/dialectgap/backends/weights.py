"""Load a checkpoint with transformers, on the right device and in the right precision.

This module imports torch, so import it only where a model is about to be loaded.
"""

from collections.abc import Sequence
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.backends.options import Backend, Dtype
from dialectgap.errors import InputError, require

_LOAD_ERRORS = (OSError, ValueError, RuntimeError, ImportError, SafetensorError)


def choose_device(requested: str | None) -> torch.device:
    """Return the device asked for, or the best there is. Raises InputError if it is absent."""
    if requested is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.zeros(1, device=requested).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f'--device "{requested}" is not available here. Use cpu, cuda, cuda:N or mps.'
        ) from error


def load_tokenizer(checkpoint: Checkpoint) -> Any:
    """Return a checkpoint's tokenizer. Raises InputError if it has none that loads."""
    tokenizer = _from_pretrained(transformers.AutoTokenizer, checkpoint)
    # Given only a config, transformers makes up a tokenizer that reads every word as unknown.
    if tokenizer.vocab_size <= len(tokenizer.all_special_tokens) + 1:
        raise InputError(f"{checkpoint.name} has no tokenizer files. Save the tokenizer with it.")
    return tokenizer


def has_unknown_token(tokenizer: Any, ids: Sequence[int]) -> bool:
    """Tell whether the tokenizer lost some characters of a text, as T5's loses every ñ."""
    unknown = tokenizer.unk_token_id
    # A byte-level tokenizer reads everything, and may call its end token the unknown one.
    return unknown not in (None, tokenizer.eos_token_id) and unknown in ids


def load_weights(
    auto_class: Any,
    checkpoint: Checkpoint,
    options: Backend,
    dtype: Dtype | None,
    device_map: str | dict[str, Any] | None = None,
) -> Any:
    """Return the model, ready for inference. Raises InputError if any weight is missing.

    Without a `dtype` it is float32 on a CPU, where that is fastest, and else the checkpoint's own.
    """
    device = choose_device(options.device)
    settings: dict[str, Any] = {
        "dtype": dtype or ("float32" if device.type == "cpu" else "auto"),
        "output_loading_info": True,
    }
    if device_map:
        require("accelerate", "--device-map")
        settings["device_map"] = device_map
    model, loaded = load_pretrained(auto_class, checkpoint, options.allow_pickle, **settings)
    if missing := sorted(loaded["missing_keys"]):
        raise InputError(
            f"{checkpoint.name} has no weights for {', '.join(missing[:3])}, so its answers would "
            "be random. Use a fine-tuned model, or make one with `dialectgap train`."
        )
    return (model if device_map else model.to(device)).eval()


def load_pretrained(
    auto_class: Any, checkpoint: Checkpoint, allow_pickle: bool, **more: Any
) -> Any:
    """Return `auto_class.from_pretrained`, without remote code and, unless allowed, pickles."""
    return _from_pretrained(
        auto_class, checkpoint, use_safetensors=None if allow_pickle else True, **more
    )


def placement(model: Any) -> dict[str, str]:
    """Return the device and dtype of a loaded model, as a run records them."""
    return {"device": str(model.device), "dtype": str(model.dtype).removeprefix("torch.")}


def _from_pretrained(auto_class: Any, checkpoint: Checkpoint, **settings: Any) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return auto_class.from_pretrained(
            checkpoint.location, revision=checkpoint.revision, trust_remote_code=False, **settings
        )
    except _LOAD_ERRORS as error:
        reason = str(error).strip().partition("\n")[0]
        pickled = isinstance(error, OSError) and "safetensors" in reason
        hint = " If you trust its pickled weights, pass --allow-pickle." if pickled else ""
        raise InputError(f"{checkpoint.name} could not be loaded: {reason}{hint}") from error
