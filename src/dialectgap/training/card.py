"""The model card: a README that says how a model was trained."""

import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.storage.markdown import Verbatim, escape, table
from dialectgap.training.corpus import Corpus
from dialectgap.training.folder import Trained, TrainingRecord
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
    hub = HUB_SETS.get(options.data)
    metadata: dict[str, object] = {"library_name": "transformers"}
    metadata |= {"pipeline_tag": "text-classification", "tags": ["dialectgap"]}
    metadata |= {"base_model": base.location} if base.revision else {}
    metadata |= {"datasets": [hub.repository]} if hub else {}
    data = f"{options.data} ({hub.repository})" if hub else Path(options.data).name
    dev = f"its {hub.dev_split} split" if hub else "set aside from it"
    origin = {
        "Base model": base.name,
        "Base revision or fingerprint": base.revision or record.model["weights"],
        "Strategy": _STRATEGIES[options.strategy or (hub.strategy if hub else None)],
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
    software = {"dialectgap": version("dialectgap"), **environment}
    blocks = [
        "\n".join(["---", *(f"{key}: {json.dumps(v)}" for key, v in metadata.items()), "---"]),
        f"# {escape(base.name)}, fine-tuned on {escape(data)}",
        *(f"> **Warning.** {escape(warning)}" for warning in result.warnings),
        "Made by `dialectgap train`. Measure it with `dialectgap evaluate --model FOLDER`. "
        "The licences of the base model and of the data apply to it.",
        table(("Origin", ""), origin.items()),
        *map(escape, corpus.notes),
        "## Settings",
        table(("Option", "Value"), settings),
        ", ".join(f"{name}: {value}" for name, value in software.items()) + ".",
        "## Checkpoints",
        "The development rows chose the checkpoint, so its accuracy on them is no test result.",
        table(("Step", "Development accuracy", "Loss", "Kept"), history),
    ]
    return "\n\n".join(blocks) + "\n"
