"""Write `stored/` with the released code. All sentences here are model-written and model-labelled.

With commit 3c01ba7 checked out in RELEASE, and the installed version of dialectgap at 0.1.0:

    export PYTHONPATH=RELEASE/src
    pytest tests/released/3c01ba7/make_fixtures.py
    DIALECTGAP_RECORD=1 pytest tests/released/3c01ba7

The last command writes each file that `expected/` lacks, so it alone records a new test.
"""

import json
import shutil
import tarfile
import zlib
from itertools import product
from pathlib import Path

from openpyxl import load_workbook

from ..conftest import ROOT
from .conftest import ARCHIVE, HERE, replace_path, require_released_source

REQUESTS = {
    "buy": ("Please buy {} for my mother", "I want to buy {} from the market"),
    "find": ("I do not know where {} is", "Tell me where you put {} last night"),
    "mend": ("Can you mend {} before the morning", "My father broke {} and it does not work"),
}
LEARNED_THINGS = ("the old chair", "a small table", "the house key", "one good lamp", "our boat")
TESTED_THINGS = ("the small window", "an old clock", "our good kettle")
DIALECTS = {
    "North": {"old": "auld", "small": "wee", "house": "hoose", "from": "frae", "to": "tae"}
    | {"where": "whaur", "know": "ken", "mother": "mither", "night": "nicht", "buy": "bye"}
    | {"good": "guid", "father": "faither", "our": "oor", "mend": "menn", "work": "wirk"}
    | {"What": "Whit", "Where": "Whaur", "When": "Whan", "Who": "Wha", "How": "Hoo", "Now": "Noo"},
    "South": {"the": "de", "mother": "modder", "father": "fader", "morning": "mawnin"}
    | {"where": "weh", "small": "likkle", "market": "maakit", "you": "yuh", "old": "ole"}
    | {"before": "befoa", "broke": "bruk", "last": "las", "want": "waan"}
    | {"What": "Wa", "Where": "Weh", "When": "Wen", "many": "nuff", "cold": "cole"},
}
# A question, its options and its gold answer.
QUIZ = (
    ("Where does the old farmer keep his hay", "in the barn", "in the well", "", "A"),
    ("What does a small lamb drink", "sand", "milk", "smoke", "B"),
    ("What lights the house at night", "a spade", "a rope", "a good lamp", "C"),
    ("Who is the father of your mother", "your grandfather", "your son", "your niece", "A"),
    ("What do you take to the market", "a river", "a basket", "", "B"),
    ("What rises in the morning from the east", "the tide", "the bread", "the sun", "C"),
    ("Where does our boat stay before a storm", "the harbour", "the loft", "the oven", "A"),
    ("What do you want when the kettle broke", "a song", "a new kettle", "a fish", "B"),
)
# A question, its gold answers, and the answers on the standard side, in the North and in the South.
ANSWERS = {
    "number": (
        ("My father has 5 sheep and gets 7 from the market. How many", "12", "12", "12.0", "11"),
        ("The old mill grinds 400 sacks a day. How many in 3 days", "1,200", "1200", "$1200", "7"),
        ("You share a small cake with your mother. What part is yours", "0.5", "1/2", "2", "½"),
        ("The night was 3 degrees and got 8 colder. How cold", "-5", "-5", "5", "minus five"),
        ("Our house has 6 rooms and 2 are cold. How many are good", "4", "4 rooms", "8", "4 or 5"),
        ("The city had 2 million people before it doubled. Now", "4000000", "4 million", "4", "0"),
        ("A third of the morning is 2 hours. How long to its end", "6", "5", "6", "3"),
    ),
    "exact": (
        ("Where does the old king live", "the castle", "The Castle.", "castle", "the castle"),
        ("What does a small bee make", '["honey", "wax"]', "wax", "Honey!", "jam"),
        ("What song did my mother sing last night", "Tide Song", "《Tide Song》", "tide song", "x"),
        ("When does the market close in the morning", "ten o'clock", "ten o'clock", "ten", "tenʼ"),
        ("What do you use to mend our net", "twine", "  TWINE ", "glue", "tape"),
        ("Where does my father buy good bread", "the café", "the café", "the cafe", "a van"),
        ("What broke before the house fell", "the beam", "the beam", "the roof", "the door"),
    ),
    "f1": (
        ("Where is the old key", "under the red mat", "under the red mat", "the mat", "a drawer"),
        ("Who came to the house last night", '["two sailors", "sailors"]', "sailors", "two", "men"),
        ("What did my mother buy", "six brown eggs", "brown eggs", "six brown eggs", "eggs"),
        ("Where is our small boat", "on the far shore", "on the far shore", "far away", "ashore"),
        ("What broke in the morning frost", "a water pipe", "A water pipe.", "pipe", "water pipe"),
        ("What do you want from the market", "salt and oil", "salt and oil", "salt", "oil oil"),
        ("When does my father work", "before dawn", "at dawn", "before dawn", "never"),
    ),
}
# The released reader took a label from most of these. A stricter one would not.
REPLIES = ("{}", "I think that {} fits best here.", "Answer: {}", "Hard to tell.", "So it is {}.")

FILES = {
    "errand_rules.py": '''\
"""An intent model that knows only standard words."""

CUES = {"buy": ("buy", "market"), "find": ("where",), "mend": ("mend", "broke")}


def predict(text):
    found = {label: 1 + 4 * sum(cue in text for cue in cues) for label, cues in CUES.items()}
    found["buy" if "small" in text or "de " in text else "mend"] += 1
    return {label: weight / sum(found.values()) for label, weight in found.items()}
''',
    "study.toml": """\
name = "errands"
benchmarks = ["errands.toml"]

[predictions.strong]
seeds = ["strong-1.tsv", "strong-2.tsv", "strong-3.tsv"]

[predictions.weak]
seeds = ["weak-1.tsv", "weak-2.tsv", "weak-3.tsv"]

[functions.rules]
function = "errand_rules:predict"
""",
}
BENCHMARK_KEYS = {
    "errands": "",
    "pairs": "labelled = false\n",
    "quiz": 'task = "choice"\n',
    **{match: f'task = "answer"\nmatch = "{match}"\n' for match in ANSWERS},
}
RULES = "--function errand_rules:predict"
COMMANDS = {
    "explained": f"evaluate errands.toml {RULES} --out runs/explained",
    "explain": f"explain runs/explained {RULES}",
    "choice": "evaluate quiz.toml --predictions quiz-answers.tsv --out runs/choice",
    **{m: f"evaluate {m}.toml --predictions {m}-answers.tsv --out runs/{m}" for m in ANSWERS},
    "served": "evaluate errands.toml --limit 8 --model chat --base-url URL --out runs/served",
    "several-tasks": "evaluate quiz.toml number.toml --model chat --base-url URL "
    "--out runs/several-tasks",
    **{
        name: f"import --standard {name}-standard.csv --variant North={name}-north.csv "
        f"--name scorer --benchmark {name} --out runs/{name}"
        for name in ("binary", "fractional")
    },
    "fix": f"adapt pairs.toml --test errands.toml {RULES} --licence CC0 --out fix",
    "distilled": "adapt pairs.toml --test errands.toml --limit 8 --model teacher --distil "
    "--out distilled",
    "collection-2": "collect assign quiz.toml --informants people.csv --every-dialect "
    "--out collection-2",
    "collection-3": "collect assign --standard sentences.txt --language en --informants people.csv "
    "--shared 2 --out collection-3",
    "study": "study study.toml --out study",
    "report": "report runs/fractional --out report",
}


def rewrite(text, dialect):
    return " ".join(DIALECTS[dialect].get(word, word) for word in text.split())


def chance(*parts):
    return zlib.crc32(repr(parts).encode()) % 100


def requests_for(things):
    return [(t.format(x), label) for label, ts in REQUESTS.items() for t, x in product(ts, things)]


def write_benchmark(write_table, name, header, rows):
    """Write a benchmark whose variants rewrite the first column."""
    write_table(f"{name}-standard.tsv", ("id", *header), *((n, *row) for n, row in enumerate(rows)))
    variants = [
        (n, rewrite(text, dialect), *rest, dialect)
        for dialect in DIALECTS
        for n, (text, *rest) in enumerate(rows)
    ]
    write_table(f"{name}-variants.tsv", ("id", *header, "dialect"), *variants)
    Path(f"{name}.toml").write_text(
        f'language = "en"\n{BENCHMARK_KEYS[name]}standard.file = "{name}-standard.tsv"\n'
        f'variants = [{{ file = "{name}-variants.tsv" }}]\n'
    )


def versions(text):
    return [text, *(rewrite(text, dialect) for dialect in DIALECTS)]


def write_errands(write_table):
    learned, tested = requests_for(LEARNED_THINGS), requests_for(TESTED_THINGS)
    write_benchmark(write_table, "pairs", ["text"], [[text] for text, _ in learned])
    # A fix must leave out the two sentences that it has learned from.
    tested += [learned[0], learned[-1]]
    write_benchmark(write_table, "errands", ("text", "label"), tested)
    labels = list(REQUESTS)
    for (system, errors), seed in product({"strong": 8, "weak": 30}.items(), (1, 2, 3)):
        answers = {
            text: labels[labels.index(gold) - (chance(system, seed, text) < errors * (1 + bool(n)))]
            for standard, gold in tested
            for n, text in enumerate(versions(standard))
        }
        write_table(f"{system}-{seed}.tsv", ("text", "prediction"), *answers.items())
    for side, shift in {"standard": 0, "north": 30}.items():
        scores = [min(max(chance(side, text) + 20 - shift, 0), 100) / 100 for text, _ in tested]
        write_table(f"fractional-{side}.csv", ("id", "score"), *enumerate(scores))
        texts = [rewrite(text, "North") if shift else text for text, _ in tested]
        rows = [(n, texts[n], round(score)) for n, score in enumerate(scores)]
        write_table(f"binary-{side}.csv", ("id", "text", "correct"), *rows)
    Path("sentences.txt").write_text("".join(f"{text}\n" for text, _ in tested[::3]))


def write_questions(write_table):
    write_benchmark(write_table, "quiz", ("question", "A", "B", "C", "answer"), QUIZ)
    answers = {
        text: (text, *options, "A" if chance(text) < 15 + 45 * bool(n) else gold)
        for question, *options, gold in QUIZ
        for n, text in enumerate(versions(question))
    }
    write_table("quiz-answers.tsv", ("question", "A", "B", "C", "prediction"), *answers.values())
    for match, rows in ANSWERS.items():
        write_benchmark(write_table, match, ("question", "answer"), [row[:2] for row in rows])
        answers = [pair for row in rows for pair in zip(versions(row[0]), row[2:], strict=True)]
        write_table(f"{match}-answers.tsv", ("question", "prediction"), *answers)


def respond(prompt, body):
    golds = [(row[0], row[-1]) for row in QUIZ] + [row[:2] for row in ANSWERS["number"]]
    golds += requests_for(TESTED_THINGS + LEARNED_THINGS)
    text, gold = next((t, gold) for first, gold in golds for t in versions(first) if t in prompt)
    return REPLIES[chance(text) % len(REPLIES)].format(gold)


def write_teacher():
    import torch
    import transformers as hf

    letters = list("abcdefghijklmnopqrstuvwxyz")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    config = hf.BertConfig(
        vocab_size=len(words),
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=8,
        initializer_range=1.0,
        max_position_embeddings=64,
        id2label=dict(enumerate(REQUESTS)),
    )
    torch.manual_seed(1)
    hf.BertForSequenceClassification(config).save_pretrained("teacher")
    hf.BertTokenizer(vocab={word: n for n, word in enumerate(words)}).save_pretrained("teacher")


def correct_word_list():
    """Change a row, delete a word's row and add a word, as a speaker would."""
    file = Path("fix/words.tsv")
    text = file.read_bytes().decode()
    assert "wee\tsmall\t" in text
    assert "\nmither\t" in text
    rows = text.replace("wee\tsmall\t", "wee\tlittle\t").splitlines()
    rows = [row for row in rows if not row.startswith("mither\t")] + ["kirk\tchurch\t\t"]
    file.write_text("\n".join(rows) + "\n", "utf-8")


def return_workbooks(folder):
    """Fill in all sentences but the last, and give one of them a second version."""
    for informant, dialect in {"n1": "North", "s1": "South"}.items():
        file = Path(folder, "workbooks", f"{informant}.xlsx")
        book = load_workbook(file)
        for row in list(book.worksheets[1].iter_rows(min_row=2))[:-1]:
            row[2].value, row[3].value = rewrite(row[1].value, dialect), "dialectal"
        row[4].value, row[5].value = f"Well, {row[2].value}", "rewrite"
        book.save(file)


def without_owner(member):
    return member.replace(uname="", gname="", deep=False)


def keep(folder):
    """Copy the working folder to `stored/`, without its own path, and pack the largest folders."""
    stored = HERE / "stored"
    shutil.rmtree(stored, ignore_errors=True)
    shutil.rmtree(HERE / "expected", ignore_errors=True)
    left_out = shutil.ignore_patterns("*.lock", "log.txt", "cache", "__pycache__")
    shutil.copytree(folder, stored, ignore=left_out)
    replace_path(stored, folder.as_posix(), ROOT)
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for name in ("report", "study"):
            archive.add(stored / name, name, filter=without_owner)
            shutil.rmtree(stored / name)


def test_make_fixtures(cli, start_server, write_table, tmp_path):
    require_released_source()
    for name, content in FILES.items():
        Path(name).write_text(content, "utf-8")
    write_errands(write_table)
    write_questions(write_table)
    write_teacher()
    people = ("id", "dialect", "age"), ("n1", "North", "47"), ("s1", "South", "23")
    write_table("people.csv", *people)
    server = start_server()
    server.respond, server.extra = respond, {"model": "chat"}

    def run(command):
        outcome = cli(*command.replace("URL", server.url).split())
        assert outcome.code == 0, f"{command}\n{outcome.err}"

    run("adapt pairs.toml --out fix")
    correct_word_list()
    for command in COMMANDS.values():
        run(command)
    for folder in ("collection-2", "collection-3"):
        return_workbooks(folder)
        run(f"collect build {folder}")
    for match in ANSWERS:  # No test repeats these commands.
        for file in Path().glob(f"{match}[-.]*"):
            file.unlink()
    Path("commands.json").write_text(json.dumps(COMMANDS, indent=1) + "\n")
    keep(tmp_path)
