"""Drive the transformers Trainer, to fine-tune or to distil. This module imports torch."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import torch
import transformers
from safetensors import SafetensorError
from transformers import PrinterCallback, TrainerCallback, TrainingArguments

from dialectgap.backends.checkpoint import Checkpoint, find_checkpoint
from dialectgap.backends.weights import is_out_of_memory, load_tokenizer
from dialectgap.errors import IncompleteError, InputError, counted
from dialectgap.progress import Advance, progress
from dialectgap.training.batches import Collator, Epoch, Row, evaluation_steps, rows_seen
from dialectgap.training.options import Training
from dialectgap.training.output import TrainingFolder, is_main_process

log = logging.getLogger(__name__)

_CHECK_LOSS_EVERY = 10


class Objective(Protocol):
    """What a model learns: the labels of a corpus, or the outputs of a teacher."""

    if_out_of_memory: str
    if_not_a_number: str
    """The remedies, which name the flags of the command in use."""

    @property
    def rows(self) -> Sequence[Row]:
        """The rows of one epoch."""

    def load(self, checkpoint: Checkpoint) -> Any:
        """Return the model to train, from the base or from a checkpoint of this training."""

    def trainer(self, model: Any, collator: Collator, **shared: Any) -> Any:
        """Return a Trainer with the loss. Its `eval_dataset`, if any, chooses the checkpoint."""


@dataclass(frozen=True)
class DevScore:
    """How one checkpoint did on the development rows."""

    step: int
    accuracy: float
    """In percent."""
    loss: float
    labels_predicted: int


@dataclass(frozen=True)
class Fit:
    """How a training went."""

    steps: int
    best_step: int
    evaluations: list[DevScore]
    environment: dict[str, str]
    """The hardware and software, for the model card."""


@contextmanager
def fitted(
    objective: Objective,
    options: Training,
    folder: TrainingFolder,
    only: torch.device | None = None,
) -> Iterator[Fit]:
    """Train, or go on from the folder's last checkpoint, and yield how it went.

    Other processes wait until the block ends. Raises InputError if the model does not suit the
    options or the loss is not a number.
    """
    arguments = _arguments(options, folder, only)
    base, done = folder.base, folder.last_step()
    transformers.set_seed(options.seed)
    # The Trainer restores weights by their stored names, and silently skips those that
    # transformers renames on loading, such as an old BERT's. So they are loaded here first.
    start = find_checkpoint(str(folder.checkpoint(done))) if done else base
    model = objective.load(start)
    if options.low_memory and not model.supports_gradient_checkpointing:
        raise InputError(f"--low-memory does not apply: {base.name} cannot recompute activations.")
    model.get_input_embeddings().requires_grad_(not options.freeze_embeddings)
    collator = Collator(checked_tokenizer(base, options), options.max_length)

    rows = objective.rows
    lengths = collator.lengths([row.texts for row in rows])
    if cut := sum(length > options.max_length for length in lengths):
        log.info(f"Cut to {options.max_length} tokens: {counted(cut, 'training row')}.")
    epoch = Epoch(rows, lengths, options)
    with _within_memory(objective):  # The Trainer moves the model to the device.
        trainer = objective.trainer(model, collator, args=arguments, train_dataset=epoch)
    trainer.remove_callback(PrinterCallback)
    due = evaluation_steps(len(rows), options)
    if done:
        log.info(f"Resuming after step {done:,} of {due[-1]:,}.")
    seen = partial(rows_seen, rows=len(rows), options=options)
    bar = progress("Training", seen(due[-1]) - seen(done), "rows")
    with bar if is_main_process() else nullcontext(lambda rows: None) as advance:
        trainer.add_callback(_Schedule(objective, epoch, set(due), folder, trainer, seen, advance))
        with _within_memory(objective):
            _run(trainer, start.location if done else None)
    environment = {
        "device": arguments.device.type,
        "processes": str(arguments.world_size),
        "dtype": "bfloat16" if arguments.bf16 else "float16" if arguments.fp16 else "float32",
        "torch": torch.__version__,
        "transformers": transformers.__version__,
    }
    yield Fit(due[-1], _best_step(trainer.state), _evaluations(trainer.state), environment)
    trainer.accelerator.wait_for_everyone()


def longest_input(base: Checkpoint, tokenizer: Any) -> int:
    """Return the number of tokens that a model can read."""
    positions = base.config.get("max_position_embeddings", math.inf)
    return int(min(tokenizer.model_max_length, positions))


def checked_tokenizer(base: Checkpoint, options: Training) -> Any:
    """Return the model's tokenizer. Raises InputError if it does not suit the options."""
    tokenizer = load_tokenizer(base)
    if tokenizer.pad_token is None:
        raise InputError(f"{base.name} has no padding token. Use an encoder, such as XLM-R.")
    if options.max_length > (longest := longest_input(base, tokenizer)):
        raise InputError(
            f"--max-length {options.max_length} is more than {base.name} reads. "
            f"Use at most {longest}."
        )
    return tokenizer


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


def _arguments(options: Training, folder: TrainingFolder, only: torch.device | None) -> Any:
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


@contextmanager
def _within_memory(objective: Objective) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise InputError(f"The device ran out of memory. {objective.if_out_of_memory}") from error


def _run(trainer: Any, checkpoint: str | None) -> None:
    try:
        trainer.train(resume_from_checkpoint=checkpoint)
    except (SafetensorError, RuntimeError) as error:
        # Neither library reports a full disk as an OSError.
        saving = trainer.control.should_save and not trainer.control.should_evaluate
        if not saving or is_out_of_memory(error):
            raise
        raise IncompleteError(
            f"A checkpoint could not be saved in {trainer.args.output_dir}: {error}. "
            "If the disk is full, make room and repeat the command to resume."
        ) from error


@dataclass(eq=False)
class _Schedule(TrainerCallback):  # type: ignore[misc]
    """Starts each epoch, asks for evaluations and checkpoints, and stops at a loss of NaN."""

    objective: Objective
    epoch: Epoch
    due: set[int]
    folder: TrainingFolder
    trainer: Any
    seen: Callable[[int], int]
    advance: Advance

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.epoch.begin(int(state.epoch))

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.advance(self.seen(state.global_step) - self.seen(state.global_step - 1))
        if state.global_step in self.due:
            control.should_log = control.should_save = True
            control.should_evaluate = self.trainer.eval_dataset is not None

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.trainer.accelerator.wait_for_everyone()  # Each process saves its own random state.
        if not is_main_process():
            return
        self.folder.commit(state.global_step, keep=(state.global_step, _best_step(state)))
        for last in _evaluations(state)[-1:]:
            log.info(
                f"Step {last.step:,} of {state.max_steps:,}: "
                f"development accuracy {last.accuracy:.1f}%, loss {last.loss:.3f}."
            )

    def on_log(self, args: Any, state: Any, control: Any, logs: Any, **_: Any) -> None:
        if not all(math.isfinite(logs.get(key, 0)) for key in ("loss", "eval_loss")):
            raise InputError(
                f"The loss is not a number by step {state.global_step:,}, so no model was saved. "
                f"{self.objective.if_not_a_number}"
            )


def _evaluations(state: Any) -> list[DevScore]:
    return [
        DevScore(e["step"], e["eval_accuracy"], e["eval_loss"], e["eval_labels_predicted"])
        for e in state.log_history
        if "eval_accuracy" in e
    ]


def _best_step(state: Any) -> int:
    """Return the most accurate step, with ties going to the lowest loss, or else the latest."""
    best = max(_evaluations(state), key=lambda e: (e.accuracy, -e.loss), default=None)
    return best.step if best else int(state.global_step)
