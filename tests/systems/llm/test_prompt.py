import json
from pathlib import Path

import pytest

from dialectgap.backends.decoding import Decoding
from dialectgap.errors import InputError
from dialectgap.systems.llm.defaults import NAMES
from dialectgap.systems.llm.prompt import choose_prompt
from dialectgap.systems.model import Model
from dialectgap.tasks.label import NLI, LabelTask

OURS = [name for name in NAMES if not name.startswith("paper:")]
INTENTS = LabelTask(("text",), ("card", "card_lost", "{refund}"))


def choose(prompt=None, task=NLI, **options):
    return choose_prompt(Model(prompt=prompt, **options), task)


def identity(prompt, **options):
    return choose(prompt, **options).card("m", {}, Model()).identity


@pytest.mark.parametrize("name", OURS)
def test_our_prompts_chat_and_score_unless_they_reason(name):
    prompt = choose(name)
    assert "Premise: P {x}\nHypothesis: {premise}\n" in prompt.fill(("P {x}", "{premise}"))
    assert prompt.chat
    assert (prompt.decoding is None) == (name != "reason")


def test_our_examples_are_in_no_test_set(outside_data):
    files = [*(outside_data / "xnlivar").rglob("*.tsv"), *(outside_data / "corpora/xnli").glob("*")]
    corpus = "".join(file.read_text("utf-8") for file in files)
    lines = [line for name in OURS for line in choose(name).template.text.splitlines()]
    examples = {x.partition(": ")[2] for x in lines if x.startswith(("Premise", "Hypothesis"))}
    assert len(examples) == 6 + 2
    assert [example for example in examples if example in corpus] == []


@pytest.mark.parametrize("name", ["nli-zero", "nli-few", "qa-zero", "qa-few", "chain"])
def test_the_papers_prompts_have_the_authors_wording_layout_and_settings(release, name):
    config = json.loads((release / "scripts/generative/config.json").read_text())
    layout = "\n Premisa: P\n Hipotesia: H\n Answer: " if name == "chain" else " P -> H: "
    prompt = choose(f"paper:{name}")
    assert prompt.fill(("P", "H")) == config["prompts"]["trilabel"][name]["preffix"] + layout
    assert (prompt.chat, prompt.decoding) == (False, Decoding(5, 0.3, 5))
    assert prompt.answers["neutral"] == " <neutral>"


def test_options_override_a_prompts_settings_even_with_zero(release):
    prompt = choose("paper:chain", temperature=0, seed=0, max_new_tokens=9, chat_template=True)
    assert (prompt.chat, prompt.decoding) == (True, Decoding(9, 0, 0))
    assert choose("paper:chain", answer="score").decoding is None


def test_a_decoding_option_is_refused_where_answers_are_scored():
    with pytest.raises(InputError, match=r"--temperature does not apply.*--answer generate"):
        choose("chain", temperature=0.5)


def test_a_prompt_is_known_by_its_content_not_its_name(write_prompt):
    first = identity(write_prompt(name="a.toml"))
    assert identity(write_prompt(name="b.toml")) == first
    words = {"entailment": "yes", "neutral": "maybe", "contradiction": "no"}
    others = [
        identity(write_prompt("{premise} {hypothesis}")),
        identity(write_prompt(answers=words)),
        identity(write_prompt(), chat_template=False),
        identity(write_prompt(), answer="generate"),
        identity(write_prompt(), answer="generate", max_new_tokens=3),
        identity(write_prompt(answer_tag="a")),
        identity(write_prompt(answer_tag="b")),
        identity(write_prompt(answer_pattern="(.)")),
    ]
    assert len({json.dumps(each) for each in [first, *others]}) == 9


def test_a_file_from_windows_with_labels_in_any_order_and_case_is_the_same_prompt():
    start = 'template = """\n{premise}\n{hypothesis}"""\n[answers]\n'
    Path("a.toml").write_text(start + 'entailment=" x"\nneutral="y"\ncontradiction="z"\n')
    saved = start + 'Contradiction="z"\nNEUTRAL="y"\nentailment="\xa0x"'
    Path("b.toml").write_text(saved, "utf-8-sig", newline="\r\n")
    assert identity("a.toml") == identity("b.toml")
    assert tuple(choose("b.toml").answers.values()) == (" x", "y", "z")


def test_doubled_braces_are_text(write_prompt):
    prompt = choose(write_prompt('{{"a": "{premise}"}} {hypothesis}'))
    assert prompt.fill(("P", "H")) == '{"a": "P"} H'


def test_another_task_gets_a_prompt_built_from_its_labels():
    prompt = choose(task=INTENTS)
    assert prompt.fill(("Hi",)).endswith("card, card_lost, {refund}.\n\nText: Hi\nLabel:")
    assert list(prompt.answers.values()) == [" card.", " card_lost.", " {refund}."]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"template": "{premise}"}, "lacks {hypothesis}"),
        ({"template": "{premis} {hypothesis}"}, 'unknown field "{premis}". Did you mean "premise"'),
        ({"template": "{premise.__class__} {hypothesis}"}, "unknown field"),
        ({"template": "{premise:.5} {hypothesis}"}, "unknown field"),
        ({"template": "{premise} {hypothesis} {}"}, "unknown field"),
        ({"template": "{premise} {hypothesis} }"}, "lone brace"),
        ({"answers": {"entailment": "a", "neutral": "b"}}, '"contradiction" has none'),
        ({"answers": {"entailmnt": "a"}}, 'Did you mean "entailment"'),
        ({"answers": {"neutral": "a", "Neutral": "b"}}, "twice"),
        ({"answers": dict(zip(NLI.labels, ["x", "<X>", "z"], strict=True))}, "told apart"),
        ({"temprature": 1}, 'Did you mean "temperature"'),
        ({"max_new_tokens": 0}, "max_new_tokens"),
        ({"format": 2}, "Upgrade dialectgap"),
    ],
)
def test_a_faulty_file_is_refused_by_name(write_prompt, keys, message):
    with pytest.raises(InputError) as error:
        choose(write_prompt(**keys))
    assert "mine.toml" in str(error.value)
    assert message in str(error.value)


def test_a_mistyped_name_gets_the_nearest():
    with pytest.raises(InputError, match='Did you mean "paper:chain"'):
        choose("paper-chain")


def test_an_nli_prompt_is_refused_for_another_task():
    with pytest.raises(InputError, match="is for NLI"):
        choose("chain", INTENTS)
