from collections import Counter
from pathlib import Path

import pytest

from dialectgap import InputError
from dialectgap.study.plan import plan
from dialectgap.study.spec import read_study

STUDIES = Path(__file__).parents[2] / "studies"


def jobs_of(file, *overrides):
    return {job.name: job for job in plan(read_study(file, overrides), file, Path("out"))}


def test_the_papers_grid_shares_its_english_fine_tunings_and_loads_each_llm_once():
    jobs = jobs_of(STUDIES / "lost-in-variation.toml")
    # Two multilingual encoders in three languages and two Basque ones, each with three seeds.
    assert Counter(job.work.kind for job in jobs.values())["train"] == (2 * 3 + 2) * 3
    for strategy in ("model-transfer", "translate-test"):
        assert jobs[f"evaluate/mdeberta/{strategy}/seed-27"].needs == ("train/mdeberta/en/seed-27",)
    assert len(jobs["evaluate/llama-70b"].work.cells) == 5
    assert (jobs["evaluate/llama-70b"].resources.gpus, jobs["report"].resources.gpus) == (2, 0)
    assert jobs["train/berteus/eu/seed-33"].work.options.learning_rate == 5e-5


def test_every_cell_of_the_papers_grid_has_its_published_figure_and_no_other():
    report = jobs_of(STUDIES / "lost-in-variation.toml")["report"].work
    planned = {(cell.model, cell.setting, name) for cell in report.cells for name in cell.names}
    assert planned == {
        (model, setting, name)
        for model, settings in report.published.accuracy.items()
        for setting, benchmarks in settings.items()
        for name in benchmarks
    }


@pytest.mark.slow
def test_a_dry_run_lists_jobs_and_writes_nothing(cli):
    jobs = cli("study", STUDIES / "laptop.toml", "--dry-run", "--json").json["jobs"]
    assert {job["state"] for job in jobs} == {"to do"}
    assert jobs[0]["model"] == "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
    assert not list(Path().iterdir())


def test_a_translated_training_set_is_a_job_of_its_own(study):
    jobs = jobs_of(
        study, 'encoders.tuned.strategies=["translate-train"]', "translate_train.es.engine=apertium"
    )
    assert jobs["train/tuned/es/seed-1"].needs == ("translate/es",)
    assert jobs["train/tuned/es/seed-1"].work.options.data == str(jobs["translate/es"].work.out)


TUNED = {"train/tuned/en/seed-1", "evaluate/tuned/model-transfer/seed-1"}
READY = {"evaluate/ready/model-transfer"}


@pytest.mark.parametrize(
    ("override", "edited", "expected"),
    [
        ("training.epochs=3", None, {*TUNED, "report"}),
        ("encoders.ready.limit=5", None, {*READY, "report"}),
        ("published.source=Another", None, {"report"}),
        ("encoders.ready.options.batch_size=2", None, set()),
        ("slurm.gpus=4", None, set()),
        ("seeds=[1]", "variants.tsv", {*READY, "evaluate/tuned/model-transfer/seed-1", "report"}),
        ("seeds=[1]", "tiny/config.json", {*READY, *TUNED, "report"}),
    ],
)
def test_a_change_reaches_just_the_jobs_that_it_can_move(study, override, edited, expected):
    before = jobs_of(study)
    if edited:
        (study.parent / edited).write_text((study.parent / edited).read_text() + "\n")
    after = jobs_of(study, override)
    assert {name for name in before if before[name].key != after[name].key} == expected


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed=[1]", 'unknown key "seed". Did you mean "seeds"'),
        ("training.epocs=1", 'unknown key "epocs". Did you mean "epochs"'),
        ("encoders.ready.options.devise=cpu", 'Did you mean "device"'),
        ("training.seed=1", "remove training.seed"),
        ("data.en=absent.tsv", "absent.tsv is not beside it"),
        ("data.en=", "fine-tuning needs data.en"),
        ('benchmarks=["xnlivar_eu"]', 'Did you mean "xnlivar-eu"'),
        ('encoders.tuned.strategies=["translate-train"]', "no benchmark for translate-train"),
        ('llms.a={ model = "m", prompts = ["paper:chian"] }', 'Did you mean "paper:chain"'),
        ("published.accuracy.tuned.model_transfer.spanish={}", 'Did you mean "model-transfer"'),
        ("encoders.ready.options.base_url=http://me:pw@127.0.0.1", "put the secret in api_key_env"),
        ("encoders.tuned.options.revision=abc", "under training"),
        ("slurm.time=soon", 'like "12:00:00"'),
        ("benchmarks=", "benchmarks is needed"),
        ("functions.f.function=predict", "MODULE:NAME"),
        ("functions.f.function=absent.py:f", "absent.py is not beside it"),
        ('functions.ready.function="a:b"', "listed twice"),
        ('predictions.p.files=["absent.conll"]', "absent.conll is not beside it"),
        ('predictions.p.match_by="id"', "give either files"),
        ('predictions.p.seeds=["a.tsv", ["a.tsv"]]', "listed twice"),
        (
            'predictions.p={ files = ["a"], match_by = "id", benchmarks = ["xsid-no", "xnli-es"] }',
            "only one benchmark",
        ),
        ("encoders.ready.normalise=tiny", "is not a normaliser"),
        ('runs=["tiny"]', "There is no run in"),
        ("seeds", "is not KEY=VALUE"),
        ("seeds=[1, 1]", "listed twice"),
    ],
)
def test_a_wrong_study_says_what_is_wrong(study, override, message):
    with pytest.raises(InputError, match=message):
        jobs_of(study, override)
