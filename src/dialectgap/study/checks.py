"""Find what a study's jobs will refuse, before they wait in a queue or behind a training."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from dialectgap.backends.checkpoint import Checkpoint, find_checkpoint, needs_download
from dialectgap.backends.client import Client
from dialectgap.data.catalogue import load_benchmark
from dialectgap.data.catalogue.entries import ENTRIES, SOURCES
from dialectgap.data.layout import read_layout
from dialectgap.errors import InputError, require
from dialectgap.evaluation.prepare import prepare
from dialectgap.rewriters.translation import open_rewriter, source_language
from dialectgap.rewriters.translators.opening import open_translator
from dialectgap.rewriters.translators.options import RELEASED, Translate
from dialectgap.rewriters.translators.steering import check_named_pair
from dialectgap.study.jobs import (
    Evaluating,
    FineTuning,
    GridCell,
    ImportedFunction,
    Job,
    JobStatus,
    Translating,
    Work,
)
from dialectgap.study.spec import PredictionsEntry
from dialectgap.systems.llm.prompt import choose_prompt
from dialectgap.systems.model import Model
from dialectgap.tasks.label import NLI
from dialectgap.tasks.task import Task
from dialectgap.training.corpus import read_corpus, read_rows
from dialectgap.training.finetune import find_base
from dialectgap.training.hub import HUB_SETS
from dialectgap.training.options import Training
from dialectgap.training.overlap import find_overlap

log = logging.getLogger(__name__)


def check_jobs(jobs: Sequence[Job], statuses: Mapping[str, JobStatus], *, dry_run: bool) -> None:
    """Raise InputError if a job that has yet to start is sure to fail. No weights are loaded.

    A real run checks only the translators, and leaves each job to find its other faults, so that
    the sound jobs still get done. A dry run checks all that needs no download.
    """
    checker = _Checker(jobs, dry_run)
    refused: dict[str, list[str]] = defaultdict(list)
    for job in jobs:
        try:
            if statuses[job.name].state in ("to do", "failed"):
                checker.check(job.work)
        except InputError as error:
            refused[str(error)].append(job.name)
    if checker.unchecked:
        log.info(f"Not downloaded yet, so not checked: {', '.join(sorted(checker.unchecked))}.")
    if refused:
        raise InputError(
            "\n".join(
                f"{first}{f' (and {len(more)} more)' if more else ''} would fail: {reason}"
                for reason, (first, *more) in refused.items()
            )
        )


class _Unhashed(Checkpoint):
    """Hashing a large model's weights would take minutes, and no check needs the hash."""

    def identity(self) -> dict[str, str]:
        return {}


def _refuse_simulated(cell: GridCell) -> None:
    for name in cell.benchmarks:
        if name not in ENTRIES and read_layout(Path(name)).simulation:
            raise InputError(f"{name} is simulated, and a study's tables hold only measurements.")


class _Checker:
    def __init__(self, jobs: Sequence[Job], dry_run: bool) -> None:
        self.unchecked: set[str] = set()
        self._dry_run = dry_run
        works = [job.work for job in jobs]
        self._made_by = {str(w.out): w for w in works if isinstance(w, Translating | FineTuning)}
        # Many jobs share a translator, a benchmark or a training set.
        self._check_pair = cache(self._check_pair_once)
        self._check_training = cache(self._check_training_once)
        self._benchmark = cache(load_benchmark)

    def check(self, work: Work) -> None:
        match work:
            case Translating(options=engine):
                self._check_pair(engine, engine.source)
            case FineTuning(options=training) if self._dry_run:
                self._check_training(training.model_copy(update={"seed": 0}))
            case Evaluating(cells=cells):
                for cell in cells:
                    _refuse_simulated(cell)
                    self._check_translate_test(cell)
                    if self._dry_run:
                        self._check_system(cell)

    def _is_here(self, name: str, absent: bool) -> bool:
        if absent:
            self.unchecked.add(name)
        return not absent

    def _has_model(self, name: str, revision: str | None) -> bool:
        return self._is_here(name, self._dry_run and needs_download(name, revision))

    def _has_benchmark(self, name: str) -> bool:
        return self._is_here(name, name in ENTRIES and ENTRIES[name].state() == "absent")

    def _check_translate_test(self, cell: GridCell) -> None:
        if not (engine := cell.translate):
            return
        if engine.engine == RELEASED and engine.base_url is None:
            open_rewriter(engine, cell.normalise)
            return
        for name in cell.benchmarks:
            layout = ENTRIES.get(name) or read_layout(Path(name))
            layout.kind.check_use("--translate")
            self._check_pair(engine, source_language(engine, layout.name, layout.language))

    def _check_pair_once(self, engine: Translate, source: str) -> None:
        if engine.is_checkpoint:
            check_named_pair(engine.engine, source, engine.target)
            if not self._has_model(engine.engine, engine.revision):
                return
        open_translator(engine).version(source)
        if engine.base_url is not None and self._dry_run:
            Client(engine.engine, engine).connect()  # This reads the key, and sends no request.

    def _check_training_once(self, options: Training) -> Task:
        """Return the task that the model will be trained for."""
        if self._has_model(options.model, options.revision):
            from dialectgap.training.fitting import checked_tokenizer

            checked_tokenizer(find_base(options), options)
        (data,) = options.data_names  # A study has one training set for each language.
        if data in HUB_SETS:
            require("datasets", data)
            self.unchecked.add(data)
            return NLI
        if isinstance(translating := self._made_by.get(data), Translating):
            return read_rows(str(translating.file), None).task
        corpus = read_corpus(options)
        here = tuple(filter(self._has_benchmark, options.benchmarks))
        find_overlap(corpus, options.model_copy(update={"benchmarks": here}))
        return corpus.task

    def _check_system(self, cell: GridCell) -> None:
        """Prepare a cell as its job will, but without the translator, which is checked apart."""
        benchmarks = list(map(self._benchmark, filter(self._has_benchmark, cell.benchmarks)))
        given, checkpoint = cell.system, None
        if isinstance(given, ImportedFunction):
            # Importing it would run the user's code, which may load a model.
            log.info(f"Not imported, so not checked: {given.function}.")
            return
        prompt = given.prompt if isinstance(given, Model) else None
        if not benchmarks or (
            prompt and prompt.startswith("paper:") and not self._has_papers_prompts()
        ):
            return
        is_local = isinstance(given, Model) and given.base_url is None
        if isinstance(given, Model) and is_local and not (checkpoint := self._checkpoint(given)):
            for benchmark in benchmarks if prompt else ():
                choose_prompt(given, benchmark.task)
            return
        evaluation = prepare(
            benchmarks,
            given.opened() if isinstance(given, PredictionsEntry) else given,
            normalise=cell.normalise,
            limit=cell.limit,
            checkpoint=checkpoint,
        )
        for benchmark in evaluation.benchmarks:
            system = evaluation.systems[benchmark.task]
            system.match(benchmark)
            if not is_local:
                system.load()  # This reads a server's key, and sends no request.
            elif prompt:
                system.render(benchmark.standard[0].item)

    def _checkpoint(self, options: Model) -> Checkpoint | None:
        """Return a local model as it will be once it is trained, or None if it is not here."""
        if isinstance(tuning := self._made_by.get(options.name), FineTuning):
            trained = self._check_training(tuning.options.model_copy(update={"seed": 0}))
            config = {
                "architectures": ["ForSequenceClassification"],
                "id2label": dict(enumerate(trained.labels)),
            }
            return _Unhashed(options.name, None, config)
        if not self._has_model(options.name, options.revision):
            return None
        found = _Unhashed(**vars(find_checkpoint(options.name, options.revision)))
        return replace(found, base=found.base and _Unhashed(**vars(found.base)))

    def _has_papers_prompts(self) -> bool:
        source = next(each for each in SOURCES.values() if "prompts" in each.named_files)
        absent = source.missing([source.named_files["prompts"]], source.folder)
        return self._is_here("the paper's prompts", bool(absent))
