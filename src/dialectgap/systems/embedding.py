"""An embedding model as a system: its answer is the candidate that lies nearest to the text."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.data.suspects import garbled
from dialectgap.errors import InputError, counted, quoted, require
from dialectgap.runs.records import Prediction, SystemCard
from dialectgap.storage.files import digest
from dialectgap.storage.model_folder import sentence_hash, weights_digest
from dialectgap.storage.tables import read_table
from dialectgap.systems.model import Model
from dialectgap.systems.protocol import System
from dialectgap.tasks.benchmark import Benchmark
from dialectgap.tasks.example import Item
from dialectgap.tasks.label import label_key
from dialectgap.tasks.retrieval import RetrievalTask
from dialectgap.tasks.task import Task

if TYPE_CHECKING:
    from dialectgap.systems.nearest import NearestText

MODULES = "modules.json"
"""The file by which sentence-transformers lists a model's parts."""
_IDS = "id", "label", "intent", "faq_id", "doc_id"
_TEXTS = "text", "question", "sentence", "utterance", "passage", "answer"

Candidates = Sequence[tuple[str, str]]
"""Each answer with a text. An answer may have several."""


def as_retrieval(benchmark: Benchmark) -> Benchmark:
    """Return unlabelled pairs as a benchmark in which each first text must find its original."""
    # Sentences that differ only in case or punctuation are one candidate.
    firsts = sorted({example.texts[0] for example in benchmark.standard}, reverse=True)
    candidates = {sentence_hash(text): text for text in firsts}
    golds = [candidates[sentence_hash(example.texts[0])] for example in benchmark.standard]
    scored, task = benchmark.with_golds(golds), RetrievalTask(tuple(sorted(candidates.values())))
    return replace(
        scored,
        task=task,
        standard=tuple(replace(e, texts=e.texts[:1]) for e in scored.standard),
        variants=tuple(replace(v, texts=v.texts[:1]) for v in scored.variants),
        notes=(*scored.notes, f"The model {task.description()}. With more, it would score lower."),
    )


class Embedder(System):
    """Raises InputError, before any weight is read, if the task gives it nothing to choose from."""

    def __init__(self, options: Model, checkpoint: Checkpoint, task: Task) -> None:
        self._options, self._checkpoint = options, checkpoint
        identity: dict[str, Any] = checkpoint.identity() | _checked_parts(checkpoint, options)
        if options.max_length:
            identity["max_length"] = options.max_length
        recipe = replace(options, name=checkpoint.location, revision=checkpoint.revision)
        self._candidates: Candidates
        if isinstance(task, RetrievalTask):
            self._candidates = [(text, text) for text in task.candidates]
        elif options.candidates and task.has_classes and len(task.fields) == 1:
            file = Path(options.candidates).expanduser()
            self._candidates = _read_candidates(file, task)
            identity["candidates"] = digest(self._candidates)
            recipe = replace(recipe, candidates=str(file.resolve()))
        else:
            raise InputError(
                f"{checkpoint.name} is an embedding model, which can only find the nearest of some "
                "texts. For items with one text and a label, list each label's texts with "
                "--candidates FILE. Or, with --no-labels, let each sentence find its standard one."
            )
        self.card = SystemCard(checkpoint.name, identity, asdict(recipe))

    def load(self) -> Mapping[str, str]:
        return self._nearest.settings

    def predict(self, items: Sequence[Item]) -> Iterator[Prediction]:
        found = self._nearest.find([item.texts[0] for item in items])
        for item, (position, faults) in zip(items, found, strict=True):
            yield Prediction.of(item, self._candidates[position][0], **faults)

    @cached_property
    def _nearest(self) -> "NearestText":
        require("sentence_transformers", "An embedding model")
        from dialectgap.systems.nearest import NearestText

        return NearestText(self._checkpoint, self._options, [text for _, text in self._candidates])


def _checked_parts(checkpoint: Checkpoint, options: Model) -> dict[str, str]:
    """Return what a folder's subfolders, such as its pooling, add to its identity.

    Raises InputError for a part that would run the model's own code, or load a pickle unasked.
    """
    try:
        listed = json.loads((checkpoint.file(MODULES) or Path()).read_bytes())
        parts = [(str(part["type"]), str(part["path"])) for part in listed]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"The {MODULES} of {checkpoint.name} is damaged.") from error
    for kind, folder in parts:
        if not kind.startswith("sentence_transformers."):
            raise InputError(
                f"{checkpoint.name} needs code of its own, {quoted(kind)}, which is never run."
            )
        safe, pickled = (
            Path(folder, f).as_posix() for f in ("model.safetensors", "pytorch_model.bin")
        )
        if not (options.allow_pickle or checkpoint.file(safe)) and checkpoint.file(pickled):
            raise InputError(
                f"{checkpoint.name} has pickled weights. If you trust them, pass --allow-pickle."
            )
    folders = [Path(checkpoint.location, folder) for _, folder in parts if folder]
    hashes = [weights_digest(folder) for folder in folders if folder.is_dir()]
    return {} if checkpoint.revision else {"parts": digest(hashes)}


def _read_candidates(file: Path, task: Task) -> Candidates:
    """Return a table's ids and texts, sorted. Raises InputError if a label has no candidate."""
    table = read_table(file, (*_IDS, *_TEXTS))
    remedy = "--candidates takes a table with the columns id and text."
    id_at, text_at = table.column(_IDS, remedy), table.column(_TEXTS, remedy)
    owners: dict[str, str] = {}
    for number, cells in table.rows:
        answer, text = label_key(cells[id_at]), cells[text_at]
        if not (answer and text):
            raise InputError(f"{file}, row {number}: the id or the text is empty. Fill it in.")
        if trace := garbled(text):
            raise InputError(f"{file}, row {number}: {trace} looks garbled. Export it as UTF-8.")
        if owners.setdefault(text, answer) != answer:
            raise InputError(
                f"{file}, row {number}: this text is also that of {quoted(owners[text])}, so "
                "neither can be nearer. Reword or remove one."
            )
    if missing := sorted(set(task.labels) - set(owners.values())):
        raise InputError(
            f"{file} has no candidate for {counted(len(missing), 'label')} of the benchmark, such "
            f'as {quoted(missing[0])}. Its column "{table.header[id_at]}" must have every label.'
        )
    return sorted((answer, text) for text, answer in owners.items())
