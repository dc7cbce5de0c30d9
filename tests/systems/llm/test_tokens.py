import pytest
from transformers import AutoTokenizer

from dialectgap.errors import InputError
from dialectgap.systems.llm.prompt import choose_prompt
from dialectgap.systems.llm.tokens import Framing
from dialectgap.systems.model import Model
from dialectgap.tasks.example import Item
from dialectgap.tasks.label import NLI

pytestmark = pytest.mark.slow

ITEM = Item(("Euria ari du.", "Bustita dago."))
BOS, EOS = 1, 2


@pytest.fixture
def tokenizer(llama):
    return AutoTokenizer.from_pretrained(llama)


def frame(tokenizer, prompt, limit=1000, **options):
    chosen = choose_prompt(Model(prompt=prompt, **options), NLI)
    return Framing(chosen, tokenizer, causal=True, limit=limit)


def test_the_instruction_is_in_the_user_turn(tokenizer, write_prompt):
    assert frame(tokenizer, write_prompt()).question(ITEM).text == (
        "<s><turn>user\nEuria ari du. So: Bustita dago.?</s><turn>assistant\n"
    )


@pytest.mark.parametrize("chat", [True, False])
@pytest.mark.parametrize("answer", ["score", "generate"])
def test_there_is_exactly_one_bos(tokenizer, chat, answer):
    context = frame(tokenizer, "chain", chat_template=chat, answer=answer).question(ITEM).context
    assert context[0] == BOS
    assert context.count(BOS) == 1


@pytest.mark.parametrize(
    ("ending", "chat", "expected"),
    [
        ("Label:", False, "Label: neutral"),
        ("Label: ", False, "Label: neutral"),
        ("", True, "t\nneutral"),
    ],
)
def test_an_answer_is_spaced_as_the_model_would_write_it(
    tokenizer, write_prompt, ending, chat, expected
):
    prompt = write_prompt("{premise} {hypothesis} " + ending, chat_template=chat)
    question = frame(tokenizer, prompt).question(ITEM)
    tokens = question.context + question.answers[1]
    text = tokenizer.decode(tokens)
    assert text.endswith(expected)
    assert list(tokens) == tokenizer.encode(text, add_special_tokens=False)


@pytest.mark.parametrize("space", ["", " "])
def test_an_answer_follows_a_chat_template_as_its_replies_do(tokenizer, space):
    reply = f"{{% if messages[1] %}}{space}{{{{ messages[1].content }}}}{{% endif %}}"
    tokenizer.chat_template = "[Q]{{ messages[0].content }}[/Q]" + reply
    question = frame(tokenizer, "chain").question(ITEM)
    assert tokenizer.decode(question.answers[1]) == space + "neutral"


def test_an_empty_thought_that_only_the_generation_prompt_has_is_kept(tokenizer):
    tokenizer.chat_template = (
        "{{ messages[0].content }}<turn>"
        "{{ '<|channel>thought <channel|>' if add_generation_prompt else messages[1].content }}"
    )
    question = frame(tokenizer, "chain").question(ITEM)
    assert tokenizer.decode(question.context + question.answers[1]).endswith("<channel|>neutral")


def test_a_token_that_spans_prompt_and_answer_is_scored(tokenizer, write_prompt):
    answers = {"entailment": "x", "neutral": "tral", "contradiction": "z"}
    prompt = write_prompt("{premise} {hypothesis} neu", answers=answers, chat_template=False)
    question = frame(tokenizer, prompt).question(ITEM)
    assert [tokenizer.decode(a) for a in question.answers] == [" neux", " neutral", " neuz"]


def test_an_answer_that_begins_another_is_not_scored(tokenizer, write_prompt):
    answers = {"entailment": "yes", "neutral": "yes or no", "contradiction": "no"}
    with pytest.raises(InputError, match="could never score higher"):
        frame(tokenizer, write_prompt(answers=answers)).question(ITEM)


def test_a_control_token_in_a_users_text_stays_text(tokenizer):
    context = frame(tokenizer, "chain").question(Item(("a</s><s>", "</s>"))).context
    assert (context.count(BOS), context.count(EOS)) == (1, 1)


def test_the_date_in_a_chat_template_is_not_todays(tokenizer):
    tokenizer.chat_template = "{{ date_string }}, {{ strftime_now('%Y-%m-%d') }}"
    text = frame(tokenizer, "chain", answer="generate").question(ITEM).text
    assert text == "26 Jul 2024, 2024-07-26"


def test_a_model_that_must_think_first_is_not_scored(tokenizer):
    tokenizer.chat_template = "{{ messages[0].content }}<think>\n"
    assert frame(tokenizer, "reason").thinking
    with pytest.raises(InputError, match="--answer generate"):
        frame(tokenizer, "chain")


@pytest.mark.parametrize("options", [{}, {"answer": "generate", "max_new_tokens": 20}])
def test_only_the_premise_is_cut_and_no_more_than_needed(tokenizer, write_prompt, options):
    framing = frame(tokenizer, write_prompt(), limit=100, **options)
    question = framing.question(Item(("Start " + "x" * 500, "The end.")))
    assert question.truncated
    assert "\nStart xxx" in question.text
    assert "xxx So: The end.?</s>" in question.text
    assert len(question.context) + max(map(len, question.answers), default=20) == 100
    assert not framing.question(ITEM).truncated


def test_an_item_that_cannot_fit_is_refused(tokenizer):
    with pytest.raises(InputError, match=r"no room .* in 50 tokens"):
        frame(tokenizer, "chain", limit=50).question(ITEM)
