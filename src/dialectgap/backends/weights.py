"""Load a checkpoint with transformers, on the right device and in the right precision.

This module imports torch, so import it only where a model is about to be loaded.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
import transformers

from dialectgap.backends.adapter import apply_adapter, check_adapter, head_size, tensor_shapes
from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.backends.options import Backend, Dtype
from dialectgap.errors import InputError

log = logging.getLogger(__name__)

_SMALLER = "a smaller model or another --device"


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


def load_config(checkpoint: Checkpoint) -> Any:
    """Return a checkpoint's configuration. Raises InputError if transformers does not know it."""
    return _from_pretrained(transformers.AutoConfig, checkpoint.base or checkpoint)


def load_tokenizer(checkpoint: Checkpoint) -> Any:
    """Return a checkpoint's tokenizer. Raises InputError if it has none that loads."""
    if not (base := checkpoint.base):
        tokenizer = _from_pretrained(transformers.AutoTokenizer, checkpoint)
    elif checkpoint.file("tokenizer_config.json") or checkpoint.file("tokenizer.json"):
        tokenizer = _from_pretrained(
            transformers.AutoTokenizer, checkpoint, config=load_config(base)
        )
    else:
        return load_tokenizer(base)
    # Given only a config, transformers makes up a tokenizer that reads every word as unknown.
    if tokenizer.vocab_size <= len(tokenizer.all_special_tokens) + 1:
        raise InputError(f"{checkpoint.name} has no tokenizer files. Save the tokenizer with it.")
    return tokenizer


def has_unknown_token(tokenizer: Any, ids: Sequence[int]) -> bool:
    """Tell whether the tokenizer lost some characters of a text, as T5's loses every ñ."""
    unknown = tokenizer.unk_token_id
    # A byte-level tokenizer reads everything, and may call its end token the unknown one.
    return unknown not in (None, tokenizer.eos_token_id) and unknown in ids


def language_model_class(checkpoint: Checkpoint, allow_pickle: bool) -> Any:
    """Return the class that loads a model to be prompted, or the text side of a multimodal one."""
    config = load_config(checkpoint)
    if config.is_encoder_decoder:
        return transformers.AutoModelForSeq2SeqLM
    # An adapter names its layers as they were in the class that it was trained on.
    names = tensor_shapes(checkpoint, allow_pickle) if checkpoint.adapter is not None else ()
    whole = any(".language_model." in name for name in names)
    if type(config) in transformers.MODEL_FOR_MULTIMODAL_LM_MAPPING and (
        whole or type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    ):
        return transformers.AutoModelForMultimodalLM
    return transformers.AutoModelForCausalLM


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
        "device_map": device_map or device,
    }
    if checkpoint.adapter is None:
        model, loaded = load_pretrained(auto_class, checkpoint, options.allow_pickle, **settings)
        missing = loaded["missing_keys"]
    else:
        model, missing = _load_adapted(auto_class, checkpoint, options.allow_pickle, settings)
    if missing:
        raise InputError(
            f"{checkpoint.name} has no weights for {', '.join(sorted(missing)[:3])}, so its "
            "answers would be random. Use a fine-tuned model, or make one with `dialectgap train`."
        )
    stored = (checkpoint.base or checkpoint).config.get("quantization_config") or {}
    # transformers expands this kind in the first forward pass, and still calls it quantised.
    later = stored.get("quant_method") == "compressed-tensors"
    if stored and (later or not getattr(model, "is_quantized", False)):
        log.warning(
            f"{checkpoint.name} has quantised weights, which are expanded to "
            f"{placement(model)['dtype']} here, and take several times the memory. A server such "
            "as vLLM may run them as they are: see --base-url."
        )
    return model.eval()


def load_pretrained(
    auto_class: Any, checkpoint: Checkpoint, allow_pickle: bool, **more: Any
) -> Any:
    """Return a model and what its files lacked, without remote code or, unless allowed, pickles."""
    settings = {"use_safetensors": None if allow_pickle else True, "output_loading_info": True}
    model, loaded = _from_pretrained(auto_class, checkpoint, **settings, **more)
    _check_lookups(model, checkpoint.name)
    return model, loaded


def placement(model: Any) -> dict[str, str]:
    """Return the device and dtype of a loaded model, as a run records them."""
    return {"device": str(model.device), "dtype": str(model.dtype).removeprefix("torch.")}


def _load_adapted(
    auto_class: Any, checkpoint: Checkpoint, allow_pickle: bool, settings: dict[str, Any]
) -> tuple[Any, set[str]]:
    """Return the base model with its adapter, and the weights that neither of them has."""
    check_adapter(checkpoint)
    shapes, base = tensor_shapes(checkpoint, allow_pickle), checkpoint.base or checkpoint
    config = load_config(base)
    config.num_labels = head_size(shapes) or config.num_labels
    settings = settings | {"ignore_mismatched_sizes": True}
    model, loaded = load_pretrained(auto_class, base, allow_pickle, config=config, **settings)
    missing = {*loaded["missing_keys"], *(key for key, *_ in loaded["mismatched_keys"])}
    with loading(checkpoint.name):
        return model, missing - apply_adapter(model, checkpoint, shapes)


def _from_pretrained(auto_class: Any, checkpoint: Checkpoint, **settings: Any) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with loading(checkpoint.name):
        return auto_class.from_pretrained(
            checkpoint.location, revision=checkpoint.revision, trust_remote_code=False, **settings
        )


# Each way in which a model fails to load or run becomes one message.


def is_out_of_memory(error: Exception) -> bool:
    """Tell whether memory ran out. On MPS and on a CPU, torch says so only in words."""
    said = str(error).casefold()
    words = ("out of memory", "allocate memory", "not enough memory", "invalid buffer size")
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(w in said for w in words)


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Raise InputError for any failure inside: damaged files cause errors of every type."""
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise InputError(
                f"The device ran out of memory while {name} was loaded. Use {_SMALLER}. `evaluate` "
                "can also load its model with --dtype bfloat16 or --device-map auto."
            ) from error
        pickled = isinstance(error, OSError) and "safetensors" in _reason(error)
        hint = " If you trust its pickled weights, pass --allow-pickle." if pickled else ""
        raise InputError(f"{name} could not be loaded: {_reason(error)}{hint}") from error


@contextmanager
def running(name: str) -> Iterator[None]:
    """Raise InputError if a model cannot compute its answers, even one at a time."""
    try:
        yield
    except (RuntimeError, IndexError, ValueError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise InputError(
                f"{name} failed on its input: {_reason(error)} Check that its weights, config and "
                "tokenizer belong together."
            ) from error
        raise InputError(
            f"The device ran out of memory while {name} ran on a single item. What was done is "
            f"saved. Use shorter texts, {_SMALLER}."
        ) from error


def _check_lookups(model: Any, name: str) -> None:
    """Make a model raise InputError when it is given an id that it has no embedding for.

    On a GPU, that would corrupt the process or give arbitrary numbers. Comparing sizes beforehand
    would refuse sound models, whose tokenizers often list a few tokens that no text produces.
    """
    try:
        words = model.get_input_embeddings()
    except NotImplementedError:  # A model that reads characters, such as CANINE.
        words = None
    for layer, module in model.named_modules():
        # Other subclasses of Embedding may take token ids only to learn their shape.
        if module is words or type(module) is torch.nn.Embedding:
            module.register_forward_pre_hook(partial(_check_ids, name, layer))


def _check_ids(name: str, layer: str, embedding: Any, arguments: tuple[Any, ...]) -> None:
    highest = int(arguments[0].max()) if arguments and arguments[0].numel() else 0
    if highest >= (size := embedding.weight.shape[0]):
        raise InputError(
            f"{name} does not fit its tokenizer: {layer} has {size:,} entries, and an input needs "
            f"{highest + 1:,}. Save the model with the tokenizer that it was trained with."
        )


def _reason(error: Exception) -> str:
    """Return an error's first line, or its first two if the first only announces the second."""
    first, second, *_ = [*map(str.strip, str(error).strip().splitlines()), "", ""]
    reason = f"{first} {second}" if first.endswith(":") else first or type(error).__name__
    return f"{reason[:399]}…" if len(reason) > 400 else f"{reason.rstrip('.')}."
