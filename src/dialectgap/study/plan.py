"""Turn a study into jobs. Work that several runs need, such as a training, is one job."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from dialectgap.data.catalogue import TRANSLATED
from dialectgap.data.catalogue.entries import DOWNLOADED
from dialectgap.errors import InputError, suggestion
from dialectgap.rewriters.translators.options import RELEASED, Translate
from dialectgap.runs.run import MANIFEST, PREDICTIONS
from dialectgap.storage.files import digest, slug
from dialectgap.storage.toml import validate
from dialectgap.study.inputs import Input, Inputs, TestSet
from dialectgap.study.jobs import (
    Evaluating,
    FineTuning,
    GridCell,
    ImportedFunction,
    Job,
    Reporting,
    Translating,
    Work,
    loads_a_model,
    with_dependents,
)
from dialectgap.study.spec import (
    DEFAULT_PROMPT,
    FUNCTION,
    PREDICTED,
    EncoderEntry,
    FunctionEntry,
    GridStrategy,
    LLMEntry,
    ModelSection,
    PredictionsEntry,
    Study,
    SystemSection,
)
from dialectgap.systems.llm.defaults import NAMES as PROMPTS
from dialectgap.systems.model import Model
from dialectgap.training.options import Training

log = logging.getLogger(__name__)

ENGLISH = "en"
REPORT = "report"
_SET_BY_THE_GRID = ("model", "data", "seed", "strategy")
_WITHOUT_A_PROMPT = (*get_args(GridStrategy), DEFAULT_PROMPT, PREDICTED, FUNCTION)


def plan(study: Study, file: Path, folder: Path) -> list[Job]:
    """Return a study's jobs, each after those that it needs. Nothing is loaded or downloaded.

    Raises InputError for a missing file, an unknown name, or a strategy that has no data.
    """
    return _Planner(study, file, folder.resolve()).jobs()


class _Planner:
    def __init__(self, study: Study, file: Path, folder: Path) -> None:
        self._study, self._file, self._folder = study, file, folder
        self._inputs = Inputs(file)
        self._jobs: dict[str, Job] = {}

    def jobs(self) -> list[Job]:
        for name, encoder in self._study.encoders.items():
            self._check_tasks(name, encoder)
            for strategy in dict.fromkeys(encoder.strategies):
                self._plan_encoder(name, encoder, strategy)
        for name, llm in self._study.llms.items():
            self._plan_llm(name, llm)
        for name, files in self._study.predictions.items():
            self._plan_predictions(name, files)
        for name, function in self._study.functions.items():
            self._plan_function(name, function)
        self._plan_report()
        jobs = list(self._jobs.values())
        return [_with_users(job, jobs) for job in jobs]

    def _check_tasks(self, name: str, entry: EncoderEntry) -> None:
        """Refuse, or else name, the benchmarks whose task an encoder cannot do."""
        kept = self._tests(entry)
        if unfit := ", ".join(test.name for test in self._listed(entry) if test not in kept):
            why = (
                "an encoder gives no open answers, needs options.zero_shot to choose options, and "
                "does spans only if it has no other benchmarks"
            )
            why = "fine-tuning applies only to tasks with fixed labels" if entry.fine_tune else why
            if entry.benchmarks or not kept:
                raise InputError(
                    f"{self._file}: encoders.{name} cannot do {unfit}: {why}. "
                    "Give it other benchmarks, or remove it."
                )
            log.info(f"encoders.{name} leaves out {unfit}: {why}.")

    def _plan_encoder(self, name: str, entry: EncoderEntry, strategy: GridStrategy) -> None:
        groups = list(self._by_training_language(entry, strategy))
        if not groups:
            raise InputError(
                f"{self._file}: encoders.{name} has no benchmark for {strategy}. translate-train "
                "needs a benchmark's language in [data] or in [translate_train], and the "
                f"{RELEASED} translations cover only {' and '.join(TRANSLATED)}."
            )
        for language, tests in groups:
            label = f"{strategy}-{language}" if strategy == "translate-train" else strategy
            for seed in self._study.seeds if entry.fine_tune else [None]:
                job = f"evaluate/{name}/{label}"
                needs: Sequence[str] = ()
                if seed is None:
                    model = self._inputs.find(entry.model)
                else:
                    model, needs = self._fine_tuned(name, entry, language, seed)
                    job += f"/seed-{seed}"
                cell = self._model_cell(name, entry, strategy, job, model, tests)
                self._add_evaluation(job, entry, [cell], tests, needs)

    def _by_training_language(
        self, entry: ModelSection, strategy: GridStrategy
    ) -> Iterator[tuple[str, list[TestSet]]]:
        tests = self._tests(entry)
        if strategy == "translate-test" and self._study.translate_test.engine == RELEASED:
            tests = [test for test in tests if test.value in TRANSLATED]
        if strategy != "translate-train":
            yield from [(ENGLISH, tests)] if tests else []
            return
        for language in dict.fromkeys(test.language for test in tests if test.language):
            if language in self._study.data or language in self._study.translate_train:
                yield language, [test for test in tests if test.language == language]

    def _fine_tuned(
        self, name: str, entry: EncoderEntry, language: str, seed: int
    ) -> tuple[Input, tuple[str, ...]]:
        stated = {**self._study.training, **entry.training}
        if taken := [key for key in _SET_BY_THE_GRID if key in stated]:
            raise InputError(f"{self._file}: remove training.{taken[0]}; the grid sets it.")
        base, (data, needs) = self._inputs.find(entry.model), self._training_data(language)
        dev = self._inputs.data(str(stated["dev"])) if "dev" in stated else None
        values = {
            "benchmarks": [
                test.value for test in self._tests(entry) if test.value not in DOWNLOADED
            ],
            **stated,
            "model": base.value,
            "data": data.value,
            "dev": dev and dev.value,
            "seed": seed,
            "strategy": "model-transfer" if language == ENGLISH else "translate-train",
        }
        options = validate(Training, values, f"{self._file}, training of {name}")
        inputs = [each and each.fingerprint for each in (base, data, dev)]
        key = digest([inputs, options.revision, options.encoding, options.settings()])
        job = f"train/{name}/{language}/seed-{seed}"
        out = self._folder / "models" / f"{name}-{language}-seed-{seed}-{key[:8]}"
        self._add(
            job, entry, key, needs, FineTuning(options=options, out=out), [out / "config.json"]
        )
        return Input(str(out), key), (job,)

    def _training_data(self, language: str) -> tuple[Input, tuple[str, ...]]:
        if language in self._study.data:
            return self._inputs.data(self._study.data[language]), ()
        if ENGLISH not in self._study.data or language == ENGLISH:
            raise InputError(f'{self._file}: fine-tuning needs data.{ENGLISH}, such as "mnli-en".')
        english = self._inputs.find(self._study.data[ENGLISH])
        if not Path(english.value).is_absolute():
            raise InputError(
                f"{self._file}: [translate_train] needs a table as data.{ENGLISH}, not "
                f'"{english.value}". Name one, or give data.{language}.'
            )
        options, engine = self._engine(self._study.translate_train[language])
        options = replace(options, source=ENGLISH, target=language)
        key = digest([english.fingerprint, engine, language])
        job, out = f"translate/{language}", self._folder / "data" / f"{language}-{key[:8]}.tsv"
        work = Translating(file=Path(english.value), options=options, out=out)
        self._add(job, None, key, (), work, [out])
        return Input(str(out), key), (job,)

    def _plan_llm(self, name: str, entry: LLMEntry) -> None:
        for prompt in entry.prompts:
            if prompt not in (DEFAULT_PROMPT, *PROMPTS) and not prompt.lower().endswith(".toml"):
                hint = suggestion(prompt, PROMPTS)
                raise InputError(f'{self._file}: llms.{name}: unknown prompt "{prompt}".{hint}')
        model = Input(entry.model, entry.model)
        if not entry.options.base_url:
            model = self._inputs.find(entry.model)
        job, tests = f"evaluate/{name}", self._tests(entry)
        prompts = dict.fromkeys(entry.prompts)
        cells = [self._model_cell(name, entry, prompt, job, model, tests) for prompt in prompts]
        self._add_evaluation(job, entry, cells, tests, ())

    def _plan_predictions(self, name: str, entry: PredictionsEntry) -> None:
        tests = self._tests(entry)
        if entry.match_by in ("id", "position") and len(tests) > 1:
            raise InputError(
                f"{self._file}: predictions.{name} is matched by {entry.match_by}, so it can "
                f'answer only one benchmark. Name it there, as in benchmarks = ["{tests[0].name}"].'
            )
        for seed, paths in enumerate(entry.files_by_seed, 1):
            files = list(map(self._inputs.prediction_file, paths))
            system = entry.model_copy(update={"files": tuple(f.value for f in files), "seeds": ()})
            fingerprint = [[file.fingerprint for file in files], entry.options]
            job = f"evaluate/{name}/{PREDICTED}/seed-{seed}" if entry.seeds else f"evaluate/{name}"
            cell = self._cell(name, entry, PREDICTED, job, system, fingerprint, tests)
            self._add_evaluation(job, entry, [cell], tests, ())

    def _plan_function(self, name: str, entry: FunctionEntry) -> None:
        found = self._inputs.function(entry.function)
        system = ImportedFunction(function=found.value, folder=self._file.parent.resolve())
        job, tests = f"evaluate/{name}", self._tests(entry)
        cell = self._cell(name, entry, FUNCTION, job, system, [found.fingerprint], tests)
        self._add_evaluation(job, entry, [cell], tests, ())

    def _model_cell(
        self,
        name: str,
        entry: ModelSection,
        setting: str,
        job: str,
        model: Input,
        tests: list[TestSet],
    ) -> GridCell:
        prompt = None if setting in _WITHOUT_A_PROMPT else self._inputs.find(setting)
        translate, engine = None, None
        if setting == "translate-test":
            translate, engine = self._engine(self._study.translate_test)
        options = entry.options.affecting_answers()
        fingerprint = [model.fingerprint, options, prompt and prompt.fingerprint, engine]
        system = replace(entry.options, name=model.value, prompt=prompt.value if prompt else None)
        return self._cell(name, entry, setting, job, system, fingerprint, tests, translate)

    def _cell(
        self,
        name: str,
        entry: SystemSection,
        setting: str,
        job: str,
        system: Model | PredictionsEntry | ImportedFunction,
        fingerprint: Sequence[object],
        tests: list[TestSet],
        translate: Translate | None = None,
    ) -> GridCell:
        normalise = None
        if isinstance(entry, ModelSection | FunctionEntry) and entry.normalise:
            normaliser = self._inputs.normaliser(entry.normalise)
            normalise, fingerprint = Path(normaliser.value), [*fingerprint, normaliser.fingerprint]
        prompt = "" if setting in _WITHOUT_A_PROMPT else Path(setting).stem
        title = slug(f"{job.removeprefix('evaluate/')} {prompt}")
        return GridCell(
            model=name,
            setting=setting,
            job=job,
            system=system,
            translate=translate,
            normalise=normalise,
            benchmarks=tuple(test.value for test in tests),
            names=tuple(test.name for test in tests),
            limit=entry.limit or self._study.limit,
            # The folder's name depends only on the system, so that another benchmark or limit
            # adds to the same run.
            run=self._folder / "runs" / f"{title}-{digest(fingerprint)[:8]}",
        )

    def _engine(self, options: Translate) -> tuple[Translate, object]:
        engine = self._inputs.find(options.engine)
        settings = {k: v for k, v in options.affecting_answers().items() if k != "engine"}
        return replace(options, engine=engine.value), [engine.fingerprint, settings]

    def _add_evaluation(
        self,
        job: str,
        entry: SystemSection,
        cells: list[GridCell],
        tests: list[TestSet],
        needs: Sequence[str],
    ) -> None:
        key = digest(
            [[(c.run.name, c.limit) for c in cells], [(t.name, t.fingerprint) for t in tests]]
        )
        outputs = [cell.run / file for cell in cells for file in (MANIFEST, PREDICTIONS)]
        self._add(job, entry, key, needs, Evaluating(cells=tuple(cells)), outputs)

    def _plan_report(self) -> None:
        study, out = self._study, self._folder / REPORT
        works = {n: j.work for n, j in self._jobs.items() if isinstance(j.work, Evaluating)}
        tests = [test for _, entry in study.systems for test in self._tests(entry)]
        runs = self._inputs.runs(study.runs, self._folder)
        work = Reporting(
            title=study.name,
            cells=tuple(cell for each in works.values() for cell in each.cells),
            keys={name: job.key for name, job in self._jobs.items()},
            languages={name: each.language or name for name, each in DOWNLOADED.items()}
            | {test.name: test.language or test.name for test in tests},
            published=study.published,
            runs=tuple(Path(run.value) for run in runs),
            out=out,
        )
        _check_published(work, self._file)
        key = digest([work.title, work.keys, study.published.model_dump(), *map(vars, runs)])
        self._add(REPORT, None, key, list(works), work, [out / "report.html"])

    def _tests(self, entry: SystemSection) -> list[TestSet]:
        """Return the benchmarks whose kind of task a model can do."""
        if not isinstance(entry, EncoderEntry):
            return self._listed(entry)
        chooses = not entry.fine_tune and entry.options.affecting_answers().get("zero_shot")
        tests = self._listed(entry)
        if not entry.fine_tune and all(test.kind.has_tokens for test in tests):
            return tests  # It must be a token classifier, which does no other kind.
        return [t for t in tests if t.kind.has_classes or (chooses and t.kind.has_options)]

    def _listed(self, entry: SystemSection) -> list[TestSet]:
        return list(
            map(self._inputs.test_set, dict.fromkeys(entry.benchmarks or self._study.benchmarks))
        )

    def _add(
        self,
        name: str,
        entry: SystemSection | None,
        key: str,
        needs: Sequence[str],
        work: Work,
        outputs: Sequence[Path],
    ) -> None:
        resources = self._study.slurm
        if not loads_a_model(work):
            resources = resources.without_gpus().overridden(self._study.cpu_slurm)
        if name == REPORT:
            resources = resources.overridden(self._study.report_slurm)
        elif entry:
            resources = resources.overridden(entry.slurm)
        self._jobs[name] = Job(
            name=name,
            model=entry.model if isinstance(entry, ModelSection) else None,
            key=key,
            needs=tuple(needs),
            work=work,
            outputs=tuple(outputs),
            resources=resources,
            study=self._folder,
        )


def _with_users(job: Job, jobs: Sequence[Job]) -> Job:
    """Tell a translation which models and runs come from its output."""
    if not isinstance(job.work, Translating):
        return job
    users = with_dependents(jobs[:-1], lambda other: job.name in other.needs)
    folders = dict.fromkeys(output.parent for user in users for output in user.outputs)
    return replace(job, work=replace(job.work, used_by=tuple(folders)))


def _check_published(work: Reporting, file: Path) -> None:
    """Refuse a mistyped name, which would put a published figure in a row of its own."""
    settings = {*_WITHOUT_A_PROMPT, *PROMPTS, *(cell.setting for cell in work.cells)}
    for model, by_setting in work.published.accuracy.items():
        for setting, benchmarks in by_setting.items():
            for name, known in [
                (setting, settings),
                *((b, set(work.languages)) for b in benchmarks),
            ]:
                if name not in known:
                    place = f"{file}: published.accuracy.{model}"
                    raise InputError(f'{place}: unknown "{name}".{suggestion(name, known)}')
