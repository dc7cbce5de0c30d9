"""Write `stored/` with the released code. All sentences here are model-written and model-labelled.

With commit 3ca330a checked out in RELEASE, Apertium installed and DIALECTGAP_TEST_DATA set:

    export PYTHONPATH=RELEASE/src
    pytest tests/released/make_fixtures.py && DIALECTGAP_RECORD=1 pytest tests/released

The second command writes each file that `expected/` lacks, so it alone records a new test.
"""

import json
import zlib
from itertools import product
from pathlib import Path

from openpyxl import Workbook, load_workbook

import dialectgap

LABELS = ("entailment", "neutral", "contradiction")
PEOPLE = ("My father", "The old woman", "Our neighbour", "A small child")
DEEDS = (
    "went home from the market",
    "walked down to the water",
    "told the whole story about the house",
    "gave the money to one of the children",
    "was working all night in the cold",
)
DIALECTS = {
    "North": {"home": "hame", "old": "auld", "down": "doon", "house": "hoose", "to": "tae"}
    | {"from": "frae", "small": "wee", "child": "bairn", "cold": "cauld", "father": "faither"},
    "South": {"the": "de", "father": "fader", "working": "workin", "told": "tol", "My": "Me"}
    | {"children": "likkle ones", "was": "", "home": "back home", "water": "wata"},
    "West": {"Our": "Oor", "the": "th'", "walked": "traipsed", "whole": "hale", "all": "a'"},
}

FILES = {
    "town.toml": """\
name = "town"
language = "en"
standard.file = "town-standard.tsv"
variants = [{ file = "town-variants.tsv" }]
""",
    "every-key.toml": """\
format = 1
name = "intents"
language = "en"
notes = ["Model-written and model-labelled."]
labels = ["refund", "track"]
pair_by = "id"
dialect_columns = []
label_names = { where = "track", money = "refund" }
dialect_names = { n = "North" }

[columns]
texts = ["said"]
label = "wish"
id = "number"
source = "origin"
dialect = "area"
informant = "who"
change_type = "how"

[standard]
file = "intents.xlsx"
sheet = "2026"
where = { area = "standard" }

[[variants]]
file = "intents.xlsx"
sheet = "2026"
where = { area = ["n"] }

[[variants]]
file = "intents-west.tsv"
dialect = "West"
where = { split = ["dev", "test"] }
columns = { texts = ["rewrite"] }
encoding = "cp1252"
quotes = "plain"
""",
    "wide.toml": 'standard = { file = "wide.csv", quotes = "csv" }\ndialect_columns = ["North"]\n',
    "prompt.toml": '''\
format = 1
template = """Given {{this}}: {premise}
Then: {hypothesis}
So:"""
answer = "generate"
chat_template = false
max_new_tokens = 7
temperature = 0.5
seed = 3

[answers]
entailment = " Entailment"
neutral = " Neutral"
contradiction = " Contradiction"
''',
    "study.toml": """\
name = "finished"
benchmarks = ["town.toml"]
limit = 3
seeds = [1]
data = { en = "town-standard.tsv" }
training = { epochs = 1, batch_size = 16, learning_rate = 1e-3 }
translate_test = { engine = "translator", base_url = "URL", target = "es" }

[translate_train.es]
engine = "translator"
base_url = "URL"

[encoders.tuned]
model = "models/encoder"

[encoders.ready]
model = "models/encoder"
fine_tune = false
strategies = ["translate-test"]

[encoders.spanish]
model = "models/encoder"
strategies = ["translate-train"]
benchmarks = ["spanish.toml"]

[llms.served]
model = "chat"
options = { base_url = "URL" }
prompts = ["nli-zero", "prompt.toml"]

[published]
source = "A paper"
accuracy.tuned.model-transfer.town = { standard = 71.25, variant = 61.75 }
""",
    "spanish.toml": 'language = "es"\nstandard.file = "town-standard.tsv"\n',
    "study-every-key.toml": """\
format = 1
name = "every key"
benchmarks = ["xnlivar-eu", "xnlivar-es", "xnli-eu", "sample"]
limit = 50
seeds = [1, 2]
data = { en = "town-standard.tsv", es = "mnli-es" }
translate_test = { engine = "released" }
report_slurm = { time = "00:10:00" }

[translate_train.eus]
engine = "someone/translator"
source = "en"
target = "eu"
max_new_tokens = 64
revision = "main"
allow_pickle = true
device = "cpu"

[training]
revision = "main"
allow_pickle = true
dev = "town-variants.tsv"
encoding = "utf-8"
max_rows = 100
benchmarks = ["town.toml"]
epochs = 2
learning_rate = 2e-5
warmup = 0.1
batch_size = 8
max_length = 64
eval_every = 5
freeze_embeddings = true
noise = 0.15
device = "cpu"
dtype = "bfloat16"
low_memory = true

[slurm]
partition = "gpu"
account = "lab"
gpus = 1
cpus = 4
memory = "64GB"
time = "2-00:00:00"
sbatch = { qos = "long" }

[encoders.base]
model = "someone/encoder"
strategies = ["model-transfer", "translate-train", "translate-test"]
training = { epochs = 3 }

[encoders.ready]
model = "someone/classifier"
fine_tune = false
benchmarks = ["xnli-es", "every-key.toml"]
limit = 7
slurm = { gpus = 0 }
options = { revision = "v1", labels = ["b", "a"], max_length = 64, allow_pickle = true }

[llms.local]
model = "someone/llm"
prompts = ["chain", "paper:nli-few", "prompt.toml"]

[llms.local.options]
answer = "generate"
chat_template = false
max_new_tokens = 9
temperature = 1
seed = 0
device = "cuda"
device_map = "auto"
dtype = "bfloat16"
batch_size = 4

[llms.served]
model = "chat"
prompts = ["reason"]
options = { base_url = "URL", api_key_env = "A_KEY", concurrency = 2, timeout = 30, retries = 1 }

[published]
source = "A paper"
notes = ["Mind its table 5."]

[published.accuracy.base.model-transfer.xnlivar-eu]
standard = 71
variant = 61.5
dialects = { Western = 60.0 }
ablations = { some = 62.0 }
""",
}
INTENTS = (
    ("I do not know where my parcel is", "where", "Ah dinnae ken whaur ma parcel is"),
    ("Please give me my money back", "money", "Please gie me ma money back"),
    ("Has the small box left the café", "1", "Has the wee box left the café"),
    ("The kettle does not work", "0", "The kettle disnae work"),
)


def rewrite(text, dialect):
    return " ".join(filter(None, (DIALECTS[dialect].get(word, word) for word in text.split())))


def write_tables(write_table):
    standard, variants = [], []
    for n, (person, deed) in enumerate(product(PEOPLE, DEEDS)):
        premise = f"{person} {deed}."
        claims = (f"Someone {deed}.", f"{person} is {'very ' * (n % 3)}tired.")
        claims += (f"It is not true that anyone {' '.join(deed.split()[: 2 + n % 4])}.",)
        for at in sorted({0, 1, 2} - {n % 3}):
            row = f"t{n}", claims[at], LABELS[at], ("news", "chat")[n % 2]
            standard.append((premise, *row))
            for k, dialect in enumerate(DIALECTS):
                if (n + k) % 3 or n % 5 == 0:
                    kind = ("lexical", "phonetic")[(n // 2 + k) % 2]
                    who = f"{dialect[0]}{n % 2}"
                    variants.append((rewrite(premise, dialect), *row, dialect, who, kind))
    header = "premise", "source_id", "hypothesis", "label", "genre"
    write_table("town-standard.tsv", header, *standard)
    write_table("town-variants.tsv", (*header, "dialect", "informant", "change_type"), *variants)

    book = Workbook()
    sheet = book.create_sheet("2026")
    sheet.append(["said", "wish", "number", "origin", "area", "who", "how"])
    west = ["rewrite\twish\tnumber\torigin\tsplit"]
    for n, (text, label, northern) in enumerate(INTENTS):
        sheet.append([text, label, f"i{n}", f"s{n}", "standard", "", ""])
        sheet.append([northern, label, f"i{n}", f"s{n}", "n", "n1", "lexical"])
        split = ("dev", "test", "test", "train")[n]
        west.append(f'"Well" {rewrite(text, "West")}\t{label}\ti{n}\ts{n}\t{split}')
    book.save("intents.xlsx")
    Path("intents-west.tsv").write_bytes("\r\n".join(west).encode("cp1252"))
    wide = [(text, ("track", "refund")[n % 2], north) for n, (text, _, north) in enumerate(INTENTS)]
    write_table("wide.csv", ("text", "label", "North"), *wide)

    # The first variant equals its original, and the two files answer that text differently.
    sides = {"standard": standard[:12], "variants": [(standard[0][0], *variants[0][1:])]}
    sides["variants"] += [v for v in variants[1:] if v[1] in {row[1] for row in standard[:12]}]
    for shift, (side, rows) in enumerate(sides.items()):
        write_table(f"few-{side}.tsv", (*header, "dialect")[: 5 + shift], *(r[:6] for r in rows))
        answers = [
            (r[0], r[2], LABELS[(zlib.crc32(f"{r[0]}{r[2]}".encode()) + shift) % 3]) for r in rows
        ]
        write_table(f"answers-{side}.tsv", ("premise", "hypothesis", "prediction"), *answers)


def write_models():
    import torch
    import transformers as hf
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    letters = list("abcdefghijklmnopqrstuvwxyz")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,?!", *letters]
    words += [f"##{letter}" for letter in letters]
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 8, "initializer_range": 1.0}
    torch.manual_seed(0)
    config = hf.BertConfig(
        vocab_size=len(words),
        max_position_embeddings=128,
        id2label=dict(enumerate(LABELS)),
        **sizes,
    )
    hf.BertForSequenceClassification(config).save_pretrained("models/encoder")
    hf.BertTokenizer(vocab={w: n for n, w in enumerate(words)}).save_pretrained("models/encoder")

    tokens = ["<pad>", "<s>", "</s>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    core = Tokenizer(models.BPE({token: n for n, token in enumerate(tokens)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    turns = "{{ bos_token }}{% for m in messages %}{{ m.content }}</s>{% endfor %}"
    special = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>"}
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=core, chat_template=turns, **special)
    tokenizer.save_pretrained("models/llm")
    config = hf.LlamaConfig(vocab_size=len(tokens), tie_word_embeddings=True, **sizes)
    hf.LlamaForCausalLM(config).save_pretrained("models/llm")


def write_runs(cli, server, function):
    few, url = "sample --limit 4", server.url
    served = f"--model chat --base-url {url}"
    translated = f"--translate translator --translate-base-url {url}"
    commands = {
        "encoder": f"{few} --model models/encoder",
        "encoder-options": "sample --limit 2 --sample-seed 5 --model models/encoder "
        "--max-length 32 --model-labels neutral,contradiction,entailment",
        "local-llm": f"{few} --model models/llm",
        "local-llm-generating": "sample --limit 1 --model models/llm --prompt prompt.toml",
        "server": f"{few} {served}",
        "server-query": f"sample --limit 1 {served}?deployment=a --prompt qa-zero",
        "prompt-file": f"sample --limit 1 {served} --prompt prompt.toml",
        "benchmark-files": f"every-key.toml wide.toml {served}",
        "unpaired": f"--variant few-variants.tsv --limit 2 {served} --prompt nli-few",
        "translated": f"{few} {served} {translated} --translate-from es",
        "normalised": f"town.toml --limit 1 {served} {translated} --translate-to standard "
        "--translate-max-new-tokens 50",
        "apertium": f"sample --limit 1 {served} --translate apertium --translate-from es",
        "predictions": "--standard few-standard.tsv --variant few-variants.tsv "
        "--predictions answers-standard.tsv --predictions answers-variants.tsv",
        "translator-query": f"town.toml --limit 1 {served} {translated}?deployment=a "
        "--translate-to es",
        "hard-replies": f"sample --limit 3 --model talkative --base-url {url}",
    }
    runs = {}
    usual = server.replies
    for name, command in commands.items():
        server.replies = HARD_REPLIES if name == "hard-replies" else usual
        folder = cli("evaluate", *command.split(), "--json").json["results"][0]["run"]
        runs[name] = {"command": ["evaluate", *command.split()], "folder": folder}
    server.replies = usual
    assert len({run["folder"] for run in runs.values()}) == len(runs)
    for name in ("encoder", "translated"):
        assert cli("explain", runs[name]["folder"], "--json").json["explanations"][0]["broken"]

    results = dialectgap.evaluate("town.toml", function)
    dialectgap.explain(results, function)
    runs["function"] = {"folder": str(results.folder)}

    command = f"evaluate sample --limit 2 {served} --concurrency 1 --retries 0 --out runs/stopped"
    server.fails_after = len(server.requests) + 5
    assert cli(*command.split()).code == 1
    del server.fails_after
    return runs | {"interrupted": {"command": command.split(), "folder": "runs/stopped"}}


HARD_REPLIES = (
    "This is not a contradiction, so the answer is neutral.",
    "<think>Maybe neutral.</think> **Entailment**",
    "Either entailment or neutral.",
    "Answer: contradiction\n\nPremise: It rains.\nAnswer: neutral",
    "The premise entails the hypothesis.",
    "",
)


def write_collection(cli, write_table):
    people = ("id", "dialect", "age"), ("a1", "North", "34"), ("b1", "South", "61")
    write_table("people.csv", *people)
    command = "collect assign town.toml --informants people.csv --out collection --limit 6 "
    command += "--shared 2 --seed 4 --change-type lexical --change-type phonetic"
    assert cli(*command.split()).code == 0
    for (name, dialect, _), finished in zip(people[1:], (4, 3), strict=True):
        book = load_workbook(f"collection/workbooks/{name}.xlsx")
        for row in list(book.worksheets[1].iter_rows(min_row=2))[:finished]:
            row[2].value, row[3].value = rewrite(row[1].value, dialect), "phonetic"
        row[4].value, row[5].value = f"Aye, {row[2].value}", "lexical"
        book.save(f"collection/workbooks/{name}.xlsx")
    assert cli("collect", "build", "collection").code == 0
    return {"command": command.split()}


def study_keys(file):
    """No public function gives a job's key, so this one asks the released modules."""
    from dialectgap.study.plan import plan
    from dialectgap.study.spec import read_study

    return {job.name: job.key for job in plan(read_study(Path(file)), Path(file), Path("any"))}


def test_make_fixtures(store, cli, server, function, write_table):
    for name, content in FILES.items():
        Path(name).write_text(content.replace('"URL"', f'"{server.url}"'), "utf-8")
    write_tables(write_table)
    write_models()
    store.fix_times()

    made = write_runs(cli, server, function) | {"collect": write_collection(cli, write_table)}
    for name, command in {
        "translate": "translate few-standard.tsv --engine translator --from en --to es "
        f"--base-url {server.url} --out translated.tsv",
        "train": "train --model models/encoder --data town-standard.tsv --epochs 1 --noise 0.1 "
        "--batch-size 16 --out trained",
        "study": "study study.toml",
    }.items():
        outcome = cli(*command.split())
        assert outcome.code == 0, outcome.err
        made[name] = {"command": command.split()}
    made["study-every-key"] = {"keys": study_keys("study-every-key.toml")}
    lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in made.items())
    Path("commands.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    store.keep()
