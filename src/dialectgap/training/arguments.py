"""Turn a training's options into the Trainer's arguments. This module imports torch."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import transformers
from transformers import TrainingArguments

from dialectgap.errors import InputError
from dialectgap.training.folder import Folder
from dialectgap.training.options import Training

_CHECK_LOSS_EVERY = 10


@dataclass
class _OneDevice(TrainingArguments):  # type: ignore[misc]
    """Left to itself, the Trainer takes every GPU, starting with the first."""

    chosen: str = "cpu"

    @property
    def device(self) -> torch.device:
        _ = super().device  # The first call sets up accelerate, and selects the first GPU.
        device = torch.device(self.chosen)
        if device.type == "cuda" and device.index is not None:
            torch.cuda.set_device(device)
        return device

    @property
    def n_gpu(self) -> int:
        return min(int(super().n_gpu), 1)


def trainer_arguments(options: Training, folder: Folder, only: torch.device | None) -> Any:
    """Return the arguments for every device there is, or for `only` one.

    Raises InputError if the devices do not suit the options.
    """
    make: Any = TrainingArguments if only is None else partial(_OneDevice, chosen=str(only))
    on_cpu = options.device == "cpu" or not torch.accelerator.is_available()
    on_cuda = torch.cuda.is_available() and not on_cpu
    native_bfloat16 = on_cuda and torch.cuda.is_bf16_supported(including_emulation=False)
    dtype = options.dtype or ("bfloat16" if native_bfloat16 else "float32")
    if on_cpu and dtype == "float16":
        raise InputError("--dtype float16 needs a GPU. Use float32 or bfloat16.")
    if dtype == "bfloat16" and not (on_cpu or transformers.utils.is_torch_bf16_gpu_available()):
        raise InputError("--dtype bfloat16 is not available on this GPU. Use float16 or float32.")
    arguments = make(
        output_dir=str(folder.checkpoints),
        num_train_epochs=options.epochs,
        learning_rate=options.learning_rate,
        warmup_steps=options.warmup,
        seed=options.seed,
        per_device_train_batch_size=1,
        bf16=dtype == "bfloat16",
        fp16=dtype == "float16",
        use_cpu=on_cpu,
        activation_checkpointing=options.low_memory,
        dataloader_pin_memory=on_cuda,
        train_sampling_strategy="sequential",
        remove_unused_columns=False,
        # A classifier averages its own loss; the default would multiply it by the processes.
        average_tokens_across_devices=False,
        save_strategy="no",
        logging_steps=_CHECK_LOSS_EVERY,
        logging_nan_inf_filter=False,
        disable_tqdm=True,
        report_to="none",
    )
    # Only now are the processes known; with a batch of 1 each, this counts the devices.
    devices = arguments.world_size * arguments.train_batch_size
    share, rest = divmod(options.batch_size, devices)
    if rest:
        raise InputError(
            f"--batch-size {options.batch_size} cannot be shared evenly among {devices} devices. "
            f"Use a multiple of {devices}."
        )
    arguments.per_device_train_batch_size = arguments.per_device_eval_batch_size = share
    return arguments


def environment(arguments: Any) -> dict[str, str]:
    """Return the hardware and software of a training, for its model card."""
    return {
        "device": arguments.device.type,
        "processes": str(arguments.world_size),
        "dtype": "bfloat16" if arguments.bf16 else "float16" if arguments.fp16 else "float32",
        "torch": torch.__version__,
        "transformers": transformers.__version__,
    }
