"""Inspect a PEFT adapter without loading its base model, and apply it."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.errors import InputError, require

Shapes = Mapping[str, Sequence[int]]
"""The shape of each of an adapter's tensors, under its name in the base model."""

KINDS = ("LORA", "ADALORA", "IA3", "LOHA", "LOKR", "OFT", "VERA")
"""Those that change layers and not the input, so that the model can be called as it is."""
MERGE = "Merge it into its base with peft's `merge_and_unload`, and save that in a new folder."

_SAFE, _PICKLED = "adapter_model.safetensors", "adapter_model.bin"
_HEADS = ("classifier.out_proj", "classification_head.out_proj", "classifier", "score")


def check_adapter(checkpoint: Checkpoint) -> None:
    """Raise InputError if peft is absent, or the adapter is of a kind that cannot be applied."""
    name, settings = checkpoint.name, checkpoint.adapter or {}
    require("peft", f"The PEFT adapter {name}")
    kind = (
        "activated LoRA" if settings.get("alora_invocation_tokens") else settings.get("peft_type")
    )
    if kind not in KINDS:
        raise InputError(
            f"{name} is an adapter of type {kind}, not one of {', '.join(KINDS)}. Call it from a "
            "Python function, and pass --function MODULE:NAME."
        )
    if (task := settings.get("task_type")) not in (None, "SEQ_CLS", "CAUSAL_LM", "SEQ_2_SEQ_LM"):
        raise InputError(
            f"{name} is an adapter for {task}. Use one that classifies or writes text."
        )


def tensor_shapes(checkpoint: Checkpoint, allow_pickle: bool) -> Shapes:
    """Return an adapter's shapes. Raises InputError if its weights are absent or damaged."""
    path = _weights_file(checkpoint)
    if path.name == _SAFE:
        try:
            with safe_open(path, "numpy") as file:
                shapes = {key: file.get_slice(key).get_shape() for key in file.keys()}  # noqa: SIM118
        except SafetensorError as error:
            raise InputError(f"{path} is damaged ({error}). Save or download it again.") from error
    elif allow_pickle:
        import torch

        from dialectgap.backends.weights import loading

        with loading(checkpoint.name):
            tensors = torch.load(path, map_location="meta", weights_only=True)
            shapes = {key: tensor.shape for key, tensor in tensors.items()}
    else:
        raise InputError(
            f"{checkpoint.name} has no {_SAFE}. If you trust its pickled weights, pass "
            "--allow-pickle."
        )
    return {key.removeprefix("base_model.model."): shape for key, shape in shapes.items()}


def head_size(shapes: Shapes) -> int | None:
    """Return the number of outputs of the classification head that an adapter brings, if any."""
    names = (f"{head}{wrapped}.weight" for head in _HEADS for wrapped in ("", ".base_layer"))
    return next((shapes[name][0] for name in names if name in shapes), None)


def apply_adapter(model: Any, checkpoint: Checkpoint, shapes: Shapes) -> set[str]:
    """Put an adapter's layers into a model, and return the model's weights that it replaced.

    They are not merged, since half precision would round much of the change away.
    """
    from peft import PeftModel

    replaced = {name.replace(".base_layer", ""): shape for name, shape in shapes.items()}
    words = model.get_input_embeddings()
    layer = next(name for name, module in model.named_modules() if module is words)
    if shape := replaced.get(f"{layer}.weight"):  # Tokens may have been added for the adapter.
        model.resize_token_embeddings(shape[0], mean_resizing=False)
    folder = _weights_file(checkpoint).parent
    with warnings.catch_warnings(action="ignore"):  # They advise whoever trains an adapter.
        PeftModel.from_pretrained(model, folder, torch_device="cpu", strict_adapter_check="error")
    return set(replaced)


def _weights_file(checkpoint: Checkpoint) -> Path:
    if path := checkpoint.file(_SAFE) or checkpoint.file(_PICKLED):
        return path
    raise InputError(f"{checkpoint.name} has no {_SAFE}. Save or download the adapter again.")
