"""The paper's training sets on the Hugging Face Hub: MultiNLI and its two translations."""

import logging
from dataclasses import dataclass
from typing import Any

from dialectgap.errors import InputError, counted, require
from dialectgap.storage.text import clean
from dialectgap.tasks.example import Example
from dialectgap.tasks.label import NLI
from dialectgap.training.options import Strategy

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HubSet:
    """Where the Hub keeps one training set and its development set."""

    repository: str
    config: str | None
    dev_split: str
    strategy: Strategy


HUB_SETS = {
    "mnli-en": HubSet("nyu-mll/multi_nli", None, "validation_matched", "model-transfer"),
    "mnli-es": HubSet("facebook/xnli", "es", "validation", "translate-train"),
    "mnli-eu": HubSet("HiTZ/xnli-eu", "eu", "validation", "translate-train"),
}


def read_hub(name: str) -> tuple[list[Example], list[Example]]:
    """Return one of `HUB_SETS`: its training rows and its development rows.

    Raises InputError if it cannot be downloaded or is not laid out as expected.
    """
    require("datasets", f"--data {name}")
    import datasets

    entry = HUB_SETS[name]
    datasets.disable_progress_bars()
    try:
        splits = datasets.load_dataset(entry.repository, entry.config)
        return _examples(splits["train"], name), _examples(splits[entry.dev_split], name)
    except (
        OSError,
        ValueError,
        RuntimeError,
        KeyError,
        datasets.exceptions.DatasetsError,
    ) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{name} could not be downloaded from the Hugging Face data set {entry.repository} "
            f"({type(error).__name__}: {reason}). Check the network, or pass a file as --data."
        ) from error


def _examples(split: Any, name: str) -> list[Example]:
    # A class label's number means what its own list of names says, in whatever order.
    names = dict(enumerate(getattr(split.features["label"], "names", ())))
    cells = split.select_columns([*NLI.fields, "label"]).to_dict()
    examples = []
    for *raw_texts, stored in zip(*(cells[c] for c in (*NLI.fields, "label")), strict=True):
        raw = str(names.get(stored, stored))
        texts = tuple(clean(text or "") for text in raw_texts)
        if stored is None or raw in NLI.no_gold or not all(texts):
            continue
        if (label := NLI.by_name_or_number(raw)) is None:
            raise InputError(f"{name}: {NLI.unknown_label(raw)}")
        examples.append(Example(texts=texts, label=label, source=texts[0]))
    if dropped := len(split) - len(examples):
        log.info(f"{name}: dropped {counted(dropped, 'row')} with no gold label or an empty text.")
    return examples
