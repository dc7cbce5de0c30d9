"""The model card: a README that says how a model was trained."""

import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.storage.markdown import Verbatim, escape, table
from dialectgap.training.corpus import Corpus
from dialectgap.training.folder import Distilled, Trained, TrainingRecord
from dialectgap.training.hub import HUB_SETS
from dialectgap.training.options import Training
from dialectgap.training.schedule import Evaluation

_STRATEGIES = {
    "model-transfer": "model transfer: trained in one language, for use in another",
    "translate-train": "translate-train: trained on data translated into the target language",
    "in-language": "in-language: trained on data written in the target language",
    None: "not stated",
}


def model_card(
    base: Checkpoint,
    corpus: Corpus,
    options: Training,
    record: TrainingRecord,
    result: Trained,
    evaluations: Sequence[Evaluation],
    environment: Mapping[str, str],
) -> str:
    """Return the card as Markdown, with the Hub's metadata. It names files but not their paths."""
    hubs = {name: HUB_SETS[name] for name in options.data_names if name in HUB_SETS}
    data = " and ".join(
        f"{name} ({hubs[name].repository})" if name in hubs else Path(name).name
        for name in options.data_names
    )
    splits = dict.fromkeys(hub.dev_split for hub in hubs.values())
    dev = f"its {' and '.join(splits)} split" if hubs else "set aside from it"
    implied = next((hub.strategy for name, hub in hubs.items() if name == options.data), None)
    origin = {
        "Base model": base.name,
        "Base revision or fingerprint": base.revision or record.model["weights"],
        "Strategy": _STRATEGIES[options.strategy or implied],
        "Texts": ", ".join(corpus.task.fields),
        "Labels": ", ".join(corpus.task.labels),
        "Training data": f"{result.train_rows:,} rows of {data}",
        "Development data": (
            f"{result.dev_rows:,} rows, {Path(options.dev).name if options.dev else dev}"
        ),
        "Data fingerprint": record.data,
    }
    settings = [(Verbatim(f"`{Training.flag(k)}`"), v) for k, v in record.settings.items()]
    history = [
        (f"{e.step:,}", f"{e.accuracy:.1f}%", f"{e.loss:.3f}", "yes" * (e.step == result.best_step))
        for e in evaluations
    ]
    blocks = [
        _metadata(base, [hub.repository for hub in hubs.values()]),
        f"# {escape(base.name)}, fine-tuned on {escape(data)}",
        *(f"> **Warning.** {escape(warning)}" for warning in result.warnings),
        "Made by `dialectgap train`. Measure it with `dialectgap evaluate --model FOLDER`. "
        "The licences of the base model and of the data apply to it.",
        table(("Origin", ""), origin.items()),
        *map(escape, corpus.notes),
        "## Settings",
        table(("Option", "Value"), settings),
        _software(environment),
        "## Checkpoints",
        "The development rows chose the checkpoint, so its accuracy on them is no test result.",
        table(("Step", "Development accuracy", "Loss", "Kept"), history),
    ]
    return "\n\n".join(blocks) + "\n"


def student_card(
    teacher: Checkpoint,
    record: TrainingRecord,
    result: Distilled,
    credit: str,
    environment: Mapping[str, str],
) -> str:
    """Return the card of a distilled model. `credit` is Markdown, and goes in as it is."""
    origin = {
        "Teacher": teacher.name,
        "Teacher's revision or fingerprint": teacher.revision or record.model["weights"],
        "Standard rows": f"{result.standard_rows:,}",
        "Dialect rows": f"{result.variant_rows:,}",
        "Data fingerprint": record.data,
    }
    settings = [(name.replace("_", " "), value) for name, value in record.settings.items()]
    blocks = [
        _metadata(teacher, []),
        f"# {escape(teacher.name)}, distilled for dialect text",
        "Made by `dialectgap adapt --distil`. It is a copy of its teacher that was trained, with "
        "no labels, to answer on both sides of a pair as the teacher does on the standard side. "
        "The licences of the teacher and of the data apply to it.",
        table(("Origin", ""), origin.items()),
        credit.strip(),
        "## Settings",
        table(("Setting", "Value"), [*settings, ("steps", f"{result.steps:,}")]),
        _software(environment),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _metadata(base: Checkpoint, datasets: Sequence[str]) -> str:
    metadata: dict[str, object] = {"library_name": "transformers"}
    metadata |= {"pipeline_tag": "text-classification", "tags": ["dialectgap"]}
    metadata |= {"base_model": base.location} if base.revision else {}
    metadata |= {"datasets": datasets} if datasets else {}
    return "\n".join(["---", *(f"{key}: {json.dumps(v)}" for key, v in metadata.items()), "---"])


def _software(environment: Mapping[str, str]) -> str:
    software = {"dialectgap": version("dialectgap"), **environment}
    return ", ".join(f"{name}: {value}" for name, value in software.items()) + "."
