"""A study finds its faults early, and one fault costs only what depends on it."""

import io
import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import sentencepiece
import torch
import transformers

import dialectgap

STUDY = """
benchmarks = ["town.toml"]
data.en = "train.tsv"
training.epochs = 1
slurm = { partition = "gpu", gpus = 1, sbatch = { gres = "gpu:1", qos = "long" } }
"""
TUNED = 'encoders.tuned={ model = "tiny" }'
READY = 'encoders.ready={ model = "tiny", fine_tune = false }'
TRANSLATED = 'encoders.tuned.strategies=["translate-test"]'
SERVED = 'llms.chat={ model = "m", prompts = ["nli-zero"], options.base_url = "URL" }'

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Recommended. pip install sacre")]


@pytest.fixture
def town(write_table):
    """A Spanish benchmark of twelve pairs."""
    header, labels = ("id", "premise", "hypothesis", "label"), ("entailment", "neutral")
    for name, word in (("standard", "nada"), ("south", "na")):
        rows = ((n, f"{word} {'ab' * n}", f"h{n}", labels[n % 2]) for n in range(12))
        write_table(f"{name}.tsv", header, *rows)
    Path("town.toml").write_text(
        'language = "es"\nstandard.file = "standard.tsv"\nvariants = [{ file = "south.tsv" }]'
    )
    return "town.toml"


@pytest.fixture
def study(town, tiny_encoder, write_table, cli, server, monkeypatch):
    """Run a study with some keys set. Its jobs are done in this process, which has torch loaded."""
    shutil.copytree(tiny_encoder, "tiny")
    rows = ((f"t{n}", "h", ("entailment", "neutral")[n % 2]) for n in range(20))
    write_table("train.tsv", ("premise", "hypothesis", "label"), *rows)
    Path("study.toml").write_text(STUDY)
    start = subprocess.run

    def in_process(command, **settings):
        if "study-job" not in command:
            return start(command, **settings)
        return subprocess.CompletedProcess(command, cli(*command[3:]).code)

    def run(*keys, flags=()):
        sets = [word for key in keys for word in ("--set", key.replace("URL", server.url))]
        return cli("study", "study.toml", "--out", "out", *sets, *flags)

    monkeypatch.setattr(subprocess, "run", in_process)
    return run


def table(name):
    return pd.read_csv(f"out/report/tables/{name}.csv", index_col="setting")


def test_one_failed_prompt_leaves_the_others_in_the_report(study, server):
    Path("odd.toml").write_text('template = "ODD {premise} {hypothesis}"')
    server.respond = lambda prompt, _: (401, {"error": "no"}) if "ODD" in prompt else "neutral"
    keys = SERVED, 'llms.chat.prompts=["nli-zero", "odd.toml", "nli-few"]', "limit=2"
    done = study(*keys)
    assert (done.code, "failed: odd.toml: " in done.err) == (1, True)
    filled = table("llms-es").town_variant_mean.notna()
    assert filled.to_dict() == {"nli-zero": True, "odd.toml": False, "nli-few": True}

    server.respond, server.requests = lambda *_: "neutral", []
    assert study(*keys).code == 0
    assert table("llms-es").town_variant_mean.notna().all()
    assert all("ODD" in prompt for prompt in server.prompts)


def test_a_model_is_trained_again_only_if_its_served_translator_writes_another_set(study, server):
    keys = TUNED, 'encoders.tuned.strategies=["translate-train"]', "limit=2"
    keys += ('translate_train.es={ engine = "m", base_url = "URL" }',)

    def weights(prefix, *flags):
        server.respond = lambda prompt, _: prefix + prompt.rpartition("\n")[2]
        assert study(*keys, flags=flags).code == 0
        [file] = Path("out/models").glob("*/model.safetensors")
        return file.stat().st_mtime_ns, file.read_bytes()

    first = weights("a ")
    assert first == weights("a ") == weights("zz ", "--reuse")
    assert weights("zz ")[1] != first[1]
    [earlier] = Path("out/set-aside").glob("*/models/*/model.safetensors")
    assert earlier.read_bytes() == first[1]


def test_a_lower_limit_reports_its_own_sample(study):
    for limit in (None, 5, 2):
        assert study(READY, *([f"limit={limit}"] if limit else [])).code == 0
        [alone] = dialectgap.evaluate("town.toml", "tiny", limit=limit, out=f"alone-{limit}")
        row = table("encoders-es").loc["model-transfer"]
        assert (row.town_pairs, row.town_points) == (
            alone.variant.n,
            pytest.approx(alone.gap.points),
        )
        assert pd.read_csv("out/report/tables/runs.csv").signature[0] == alone.signature


def test_a_sample_leaves_out_rows_that_were_deleted_from_its_benchmark(study, write_table):
    Path("own.toml").write_text('standard.file = "own.tsv"')
    rows = [(f"p{n}", "h", ("entailment", "neutral")[n % 2]) for n in range(12)]
    for kept, limit in ((rows, 99), (rows[:4], 3)):
        write_table("own.tsv", ("premise", "hypothesis", "label"), *kept)
        assert study(READY, 'benchmarks=["own.toml"]', f"limit={limit}").code == 0
    [alone] = dialectgap.evaluate("own.toml", "tiny", limit=3)
    assert pd.read_csv("out/report/tables/runs.csv").signature[0] == alone.signature


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ((SERVED, 'llms.chat.prompts=["half.toml"]'), "lacks {hypothesis}"),
        ((SERVED, "llms.chat.options.answer=score"), "--answer score does not apply"),
        ((SERVED, "llms.chat.options.api_key_env=UNSET_KEY"), "UNSET_KEY"),
        ((READY, "encoders.ready.options.temperature=1"), "--temperature does not apply"),
        ((READY, 'benchmarks=["town.toml", "intents.toml"]'), "is an NLI model"),
        ((READY, 'benchmarks=["intents.toml"]'), "is an NLI model"),
        ((TUNED, 'benchmarks=["intents.toml"]'), "is an NLI model"),
        ((TUNED, "data.en=half.tsv"), 'no column "hypothesis"'),
        ((TUNED, "training.max_length=999"), "more than tiny reads"),
        (('llms.local={ model = "tiny", prompts = ["chain"] }',), "--prompt does not apply"),
    ],
)
def test_a_dry_run_refuses_what_a_job_would(keys, message, study, write_table):
    Path("half.toml").write_text('template = "{premise}"')
    Path("intents.toml").write_text('standard.file = "intents.tsv"')
    write_table("intents.tsv", ("text", "label"), ("wake me", "alarm"), ("play", "music"))
    write_table("half.tsv", ("premise", "label"), ("alone", "neutral"))
    dry = study(*keys, flags=["--dry-run"])
    assert (dry.code, message in " ".join(dry.err.split())) == (2, True)
    assert not Path("out").exists()
    real = study(*keys, flags=["--json"])
    assert any(message in (job["error"] or "") for job in json.loads(real.out)["jobs"])


def test_a_dry_run_passes_a_sound_study_and_names_what_it_could_not_check(study, server):
    absent = 'llms.big={ model = "lab/not-downloaded", prompts = ["chain"] }'
    dry = study(TUNED, READY, SERVED, absent, flags=["--dry-run"])
    assert (dry.code, server.requests) == (0, [])
    assert "not checked: lab/not-downloaded." in dry.err


@pytest.fixture(scope="module")
def m2m100(tmp_path_factory):
    """A model that has learned to translate one word, according to both languages' tokens."""
    folder, pieces = tmp_path_factory.mktemp("m2m100"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter("abcd"), model_writer=pieces, model_type="char", minloglevel=2
    )
    (folder / "pieces").write_bytes(pieces.getvalue())
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *"▁abcd"]
    (folder / "words").write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
    tokenizer = transformers.M2M100Tokenizer(str(folder / "words"), str(folder / "pieces"))
    layers = {"layers": 1, "attention_heads": 2, "ffn_dim": 32, "layerdrop": 0.0}
    config = transformers.M2M100Config(
        **{f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in layers.items()},
        **{"vocab_size": 128, "d_model": 32, "dropout": 0.0, "attention_dropout": 0.0},
    )
    torch.manual_seed(0)
    model = transformers.M2M100ForConditionalGeneration(config)
    lessons = [("es", "en", "b"), ("es", "gl", "c"), ("ast", "en", "d")]
    inputs = torch.tensor([[tokenizer.get_lang_id(s), 4, 5, 2] for s, _, _ in lessons])
    labels = torch.tensor([[tokenizer.get_lang_id(t), tokens.index(w), 2] for _, t, w in lessons])
    optimiser = torch.optim.Adam(model.parameters(), 1e-2)
    for _ in range(80):
        optimiser.zero_grad()
        model(inputs, labels=labels).loss.backward()
        optimiser.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("source", "target", "word"), [("es", "en", "b"), ("spa", "Galician", "c"), ("ast", "en", "d")]
)
def test_m2m100_is_told_both_languages(source, target, word, m2m100, write_table):
    engine = dialectgap.Translate(str(m2m100), source=source, target=target)
    out = dialectgap.translate_file(write_table("in.tsv", ["text"], ["a"]), engine, Path("out.tsv"))
    assert out.read_text() == f"text\n{word}\n"


@pytest.mark.parametrize("flags", [["--dry-run"], []])
@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ((TRANSLATED, "translate_test.engine=Helsinki-NLP/opus-mt-eu-en"), "not from es to en"),
        ((TRANSLATED, 'translate_test={ engine = "m2m", target = "eu" }'), 'no language "eu"'),
        ((TRANSLATED, 'translate_test={ engine = "m2m", source = "gl" }'), "is in Spanish"),
        (
            (
                'encoders.tuned.strategies=["translate-train"]',
                "translate_train.es.engine=Helsinki-NLP/opus-mt-es-en",
            ),
            "not from en to es",
        ),
    ],
)
def test_a_wrong_translator_is_refused_before_any_job(keys, message, flags, study, m2m100):
    shutil.copytree(m2m100, "m2m")
    done = study(TUNED, *keys, flags=flags)
    assert (done.code, message in " ".join(done.err.split())) == (2, True)
    assert not Path("out").exists()


def test_a_second_benchmarks_language_is_checked_before_the_first_is_translated(
    m2m100, town, tiny_encoder, cli, write_table
):
    write_table("eu.tsv", ("premise", "hypothesis", "label"), ("bai", "ez", "entailment"))
    Path("eu.toml").write_text('language = "eu"\nstandard.file = "eu.tsv"')
    flags = "--model", tiny_encoder, "--translate", m2m100, "--limit", 1, "--out", "run"
    done = cli("evaluate", town, "eu.toml", *flags)
    assert (done.code, 'no language "eu"' in done.err, Path("run").exists()) == (2, True, False)


def test_only_jobs_that_load_a_model_ask_slurm_for_a_gpu(study, monkeypatch, tmp_path):
    # Stand-ins for Slurm's commands, since the test cluster has no GPU to ask for.
    (tmp_path / "bin").mkdir()
    for name, script in {
        "sbatch": 'echo "Submitted batch job $$"',
        "squeue": "",
        "srun": "",
    }.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")

    def requests(*keys):
        shutil.rmtree("out", ignore_errors=True)
        engine = 'translate_train.es={ engine = "m", base_url = "URL" }'
        both = 'encoders.tuned.strategies=["translate-train"]'
        assert study(TUNED, both, engine, SERVED, *keys, flags=["--slurm"]).code == 0
        scripts = Path("out/jobs").glob("**/slurm/*_submission.sh")
        return {"/".join(file.parts[2:-2]): file.read_text() for file in scripts}

    asked = requests()
    assert len(asked) == 5
    for option in ("--gpus-per-node=1", "--gres=gpu:1"):
        assert {job for job, script in asked.items() if option in script} == {
            "train/tuned/es/seed-23",
            "evaluate/tuned/translate-train-es/seed-23",
        }
    assert all("--qos=long" in script for script in asked.values())
    asked = requests("cpu_slurm.partition=cpu", "llms.chat.slurm.gpus=2")
    assert "--partition=cpu" in asked["translate/es"]
    assert "--gpus-per-node=2" in asked["evaluate/chat"]
