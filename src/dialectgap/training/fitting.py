"""Drive the transformers Trainer. This module imports torch."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from dialectgap.backends.checkpoint import Checkpoint, find_checkpoint
from dialectgap.backends.failures import is_out_of_memory
from dialectgap.backends.weights import load_tokenizer
from dialectgap.errors import IncompleteError, InputError, counted
from dialectgap.progress import Advance, progress
from dialectgap.tasks.example import Example
from dialectgap.tasks.task import Task
from dialectgap.training.batches import Collator, Epoch
from dialectgap.training.corpus import Corpus
from dialectgap.training.folder import Folder, is_main_process
from dialectgap.training.head import load_classifier
from dialectgap.training.options import Training
from dialectgap.training.schedule import Evaluation, best, evaluation_steps, rows_seen

log = logging.getLogger(__name__)

_CHECK_LOSS_EVERY = 10


@contextmanager
def _within_memory() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise InputError(
            "The device ran out of memory. Pass --low-memory or --freeze-embeddings, lower "
            "--batch-size or --max-length, or share the batch among more GPUs with torchrun."
        ) from error


@contextmanager
def fitted(
    base: Checkpoint, corpus: Corpus, options: Training, folder: Folder
) -> Iterator[tuple[list[Evaluation], dict[str, str]]]:
    """Train, or go on from the folder's last checkpoint, and put the best model in the folder.

    Yields the evaluations and the software used. Other processes wait until the block ends.
    Raises InputError if the model does not suit the options or the loss is not a number.
    """
    arguments = _arguments(options, folder)
    done = folder.last_step()
    transformers.set_seed(options.seed)
    # The Trainer restores weights by their stored names, and silently skips those that
    # transformers renames on loading, such as an old BERT's. So they are loaded here first.
    start = find_checkpoint(str(folder.checkpoint(done))) if done else base
    model = load_classifier(start, corpus.task, options.allow_pickle)
    if options.low_memory and not model.supports_gradient_checkpointing:
        raise InputError(f"--low-memory does not apply: {base.name} cannot recompute activations.")
    model.get_input_embeddings().requires_grad_(not options.freeze_embeddings)
    labels = [model.config.id2label[number] for number in range(model.config.num_labels)]
    collator = Collator(checked_tokenizer(base, options), labels, options.max_length)

    lengths = collator.lengths(corpus.train)
    if cut := sum(length > options.max_length for length in lengths):
        log.info(f"Cut to {options.max_length} tokens: {counted(cut, 'training row')}.")
    epoch = Epoch(corpus.train, lengths, options)
    dev = sorted(corpus.dev, key=lambda e: sum(map(len, e.texts)))
    with _within_memory():  # The Trainer moves the model to the device.
        trainer = Trainer(
            model=model,
            args=arguments,
            data_collator=collator.__call__,
            train_dataset=epoch,
            eval_dataset=dev,
            compute_metrics=partial(_metrics, corpus.task, dev, labels),
            preprocess_logits_for_metrics=_predictions,
        )
    trainer.remove_callback(PrinterCallback)
    due = evaluation_steps(len(corpus.train), options)
    if done:
        log.info(f"Resuming after step {done:,} of {due[-1]:,}.")
    seen = partial(rows_seen, rows=len(corpus.train), options=options)
    bar = progress("Training", seen(due[-1]) - seen(done), "rows")
    with bar if is_main_process() else nullcontext(lambda rows: None) as advance:
        trainer.add_callback(_Schedule(epoch, set(due), folder, trainer.accelerator, seen, advance))
        with _within_memory():
            _run(trainer, start.location if done else None)
    evaluations = _evaluations(trainer.state)
    if is_main_process():
        # The collator's tokenizer remembers its padding and cut, and would save them.
        load_tokenizer(base).save_pretrained(folder.path)
        folder.publish(best(evaluations).step)
    yield evaluations, _environment(arguments)
    trainer.accelerator.wait_for_everyone()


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
    """Starts each epoch, asks for evaluations and checkpoints, and stops at a NaN loss."""

    epoch: Epoch
    due: set[int]
    folder: Folder
    accelerator: Any
    seen: Callable[[int], int]
    advance: Advance

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.epoch.begin(int(state.epoch))

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.advance(self.seen(state.global_step) - self.seen(state.global_step - 1))
        if state.global_step in self.due:
            control.should_log = control.should_evaluate = control.should_save = True

    def on_log(self, args: Any, state: Any, control: Any, logs: Any, **_: Any) -> None:
        if not all(math.isfinite(logs.get(key, 0)) for key in ("loss", "eval_loss")):
            raise InputError(
                f"The loss is not a number by step {state.global_step:,}, so no model was saved. "
                "Train again into a new --out, with a lower --learning-rate or --dtype float32."
            )

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.accelerator.wait_for_everyone()  # Each process saves its own random state.
        if is_main_process():
            evaluations = _evaluations(state)
            last = evaluations[-1]
            self.folder.commit(last.step, keep=(last.step, best(evaluations).step))
            log.info(
                f"Step {last.step:,} of {state.max_steps:,}: "
                f"development accuracy {last.accuracy:.1f}%, loss {last.loss:.3f}."
            )


def _arguments(options: Training, folder: Folder) -> Any:
    on_cpu = options.device == "cpu" or not torch.accelerator.is_available()
    on_cuda = torch.cuda.is_available() and not on_cpu
    native_bfloat16 = on_cuda and torch.cuda.is_bf16_supported(including_emulation=False)
    dtype = options.dtype or ("bfloat16" if native_bfloat16 else "float32")
    if on_cpu and dtype == "float16":
        raise InputError("--dtype float16 needs a GPU. Use float32 or bfloat16.")
    if dtype == "bfloat16" and not (on_cpu or transformers.utils.is_torch_bf16_gpu_available()):
        raise InputError("--dtype bfloat16 is not available on this GPU. Use float16 or float32.")
    arguments = TrainingArguments(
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


def checked_tokenizer(base: Checkpoint, options: Training) -> Any:
    """Return the model's tokenizer. Raises InputError if it does not suit the options."""
    tokenizer = load_tokenizer(base)
    if tokenizer.pad_token is None:
        raise InputError(f"{base.name} has no padding token. Use an encoder, such as XLM-R.")
    longest = min(tokenizer.model_max_length, base.config.get("max_position_embeddings", math.inf))
    if options.max_length > longest:
        raise InputError(
            f"--max-length {options.max_length} is more than {base.name} reads. "
            f"Use at most {longest}."
        )
    return tokenizer


def _predictions(outputs: Any, labels: torch.Tensor) -> torch.Tensor:
    logits: torch.Tensor = outputs[0] if isinstance(outputs, tuple) else outputs
    return logits.argmax(-1)


def _metrics(task: Task, dev: list[Example], labels: list[str], outcome: Any) -> dict[str, float]:
    answers = [labels[number] for number in outcome.predictions]
    correct = sum(task.score(*each) for each in zip(dev, answers, strict=True))
    return {"accuracy": 100 * correct / len(dev), "labels_predicted": len(set(answers))}


def _evaluations(state: Any) -> list[Evaluation]:
    return [
        Evaluation(e["step"], e["eval_accuracy"], e["eval_loss"], e["eval_labels_predicted"])
        for e in state.log_history
        if "eval_accuracy" in e
    ]


def _environment(arguments: Any) -> dict[str, str]:
    return {
        "device": arguments.device.type,
        "processes": str(arguments.world_size),
        "dtype": "bfloat16" if arguments.bf16 else "float16" if arguments.fp16 else "float32",
        "torch": torch.__version__,
        "transformers": transformers.__version__,
    }
