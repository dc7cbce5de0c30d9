"""Every fast path against transformers, asked about one whole sequence at a time."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM

from dialectgap.backends import batching
from dialectgap.backends.decoding import Decoding
from dialectgap.systems.llm import tree
from dialectgap.systems.llm.generating import Draft, Generator, extend_each
from dialectgap.systems.llm.scoring import SharedPrefixes, WholePrompts
from dialectgap.systems.llm.tokens import Question
from dialectgap.systems.llm.tree import ARCHITECTURES, can_share
from dialectgap.tasks.example import Item

pytestmark = pytest.mark.slow

WINDOW = {"sliding_window": 8}
MIXED = WINDOW | {"layer_types": ["sliding_attention", "full_attention"]}
SETTINGS = {
    "gemma2": MIXED | {"final_logit_softcapping": 2.0, "attn_logit_softcapping": 1.0},
    "gemma3_text": MIXED | {"head_dim": 4},
    "mistral": WINDOW,
    "mixtral": WINDOW,
    "phi3": WINDOW,
    "qwen2": MIXED | {"use_sliding_window": True},
    # As in Qwen3-0.6B, its heads together are wider than its hidden states.
    "qwen3": MIXED | {"use_sliding_window": True, "head_dim": 16},
    "qwen3_moe": WINDOW
    | {"use_sliding_window": True, "num_experts": 8, "moe_intermediate_size": 8},
    "smollm3": MIXED | {"use_sliding_window": True},
    "gemma4_text": MIXED | {"vocab_size_per_layer_input": 330, "hidden_size_per_layer_input": 8},
    "gpt_oss": MIXED | {"num_local_experts": 4},
    "qwen3_5_text": {"layer_types": ["linear_attention", "full_attention"], "head_dim": 32},
    "rwkv": {"attention_hidden_size": 32},
}
PADDED = ("llama", "gemma2", "bloom", "gemma4_text", "gpt_oss", "qwen3_5_text", "mamba", "t5")
ANSWERS = ((7, 8, 9, 10), (7, 11), (12,))


def question(context):
    return Question(Item((str(context),)), str(context), tuple(context), ANSWERS, truncated=False)


# The instruction, a premise and a hypothesis are each longer than the window, or shorter.
QUESTIONS = [
    question([*range(20, 40), *premise, *hypothesis])
    for premise in (range(50, 62), [50, 63])
    for hypothesis in (range(70, 81), [70], [90, 91])
]


def load(folder):
    auto = AutoModelForSeq2SeqLM if folder.name == "t5" else AutoModelForCausalLM
    return auto.from_pretrained(folder)


@torch.no_grad()
def next_logits(model, context, written):
    if model.config.is_encoder_decoder:
        inputs = {"input_ids": [context], "decoder_input_ids": [[0, *written]]}
    else:
        inputs = {"input_ids": [[*context, *written]]}
    return model(**{k: torch.tensor(v) for k, v in inputs.items()}, use_cache=False).logits[0, -1]


def likelihood(model, context, answer):
    steps = [next_logits(model, context, answer[:n]).log_softmax(0) for n in range(len(answer))]
    return sum(step[token].item() for step, token in zip(steps, answer, strict=True))


def assert_scores_are_exact(runner, model, questions):
    scored = list(runner.score(questions))
    assert sorted(q.context for q, _ in scored) == sorted(q.context for q in questions)
    for each, scores in scored:
        expected = [likelihood(model, each.context, answer) for answer in ANSWERS]
        assert scores == pytest.approx(expected, abs=1e-3)


def assert_replies_are_greedy(model, batch_size=None):
    stops = range(0, model.config.vocab_size, 9)  # Some replies then end before others.
    questions = [*QUESTIONS, question(range(100, 123))]  # As long as one of the others.
    drafts = [Draft(each, Decoding(10), stops) for each in questions]
    drafts = list(Generator(model, batch_size).generate(drafts))
    assert len(drafts) == len(questions)
    for draft in drafts:
        expected = []
        while len(expected) < 10:
            token = next_logits(model, draft.question.context, expected).argmax().item()
            if token in stops:
                break
            expected.append(token)
        assert (draft.tokens, draft.stopped) == (expected, len(expected) < 10)


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_shared_prefixes_change_nothing_past_the_sliding_window_too(make_llm, kind):
    model = load(make_llm(kind, **SETTINGS.get(kind, {})))
    assert can_share(model)
    assert_scores_are_exact(SharedPrefixes(model, batch_size=4), model, QUESTIONS)
    assert_replies_are_greedy(model, batch_size=4)


@pytest.mark.parametrize("kind", ["llama", "qwen3"])
def test_a_pass_of_many_attention_blocks_changes_nothing(make_llm, kind):
    model = load(make_llm(kind, **SETTINGS.get(kind, {})))
    questions = [question([*range(20, 40), *range(n, n + 45)]) for n in range(50, 55)]
    assert_scores_are_exact(SharedPrefixes(model, batch_size=3), model, questions)


@pytest.mark.parametrize("kind", [*PADDED, "rwkv"])
def test_batches_of_whole_prompts_change_nothing(make_llm, kind, monkeypatch):
    monkeypatch.setattr(tree, "ARCHITECTURES", ())
    model = load(make_llm(kind, **SETTINGS.get(kind, {})))
    model.generation_config.repetition_penalty = 5.0
    runner = WholePrompts(model, batch_size=None)
    assert_scores_are_exact(runner, model, [*QUESTIONS, question(range(100, 123))])
    assert_replies_are_greedy(model)
    assert Generator(model, None).pads == (kind in PADDED)


@pytest.mark.parametrize("kind", ["gemma2", "gpt_oss", "mamba", "t5"])
def test_prompts_that_are_read_in_several_passes_get_the_same_replies(make_llm, kind, monkeypatch):
    monkeypatch.setattr(tree, "_NEW_NODES_ON_CPU", 12)
    monkeypatch.setattr(batching, "_PASS_TOKENS_ON_CPU", 12)
    assert_replies_are_greedy(load(make_llm(kind, **SETTINGS.get(kind, {}))))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("kind", ["bloom", "qwen3_5_text"])
@pytest.mark.parametrize("obeys_mask", [True, False])
def test_a_fault_of_padding_is_told_from_rounding(make_llm, kind, dtype, obeys_mask):
    model = load(make_llm(kind, initializer_range=0.1, **SETTINGS.get(kind, {}))).to(dtype)
    if not obeys_mask:
        model.register_forward_pre_hook(
            lambda _, args, named: (args, named | {"attention_mask": None}), with_kwargs=True
        )
    assert Generator(model, None).pads == obeys_mask


@pytest.mark.parametrize("kind", ["llama", "bloom", "t5"])
def test_prompts_of_unequal_lengths_share_a_batch_that_finished_replies_leave(make_llm, kind):
    model, rows = load(make_llm(kind)), []
    generator = Generator(model, None)
    model.get_output_embeddings().register_forward_hook(
        lambda _, __, logits: rows.append(logits.shape[:2].numel())
    )
    drafts = [Draft(question(range(20, 60 + n)), Decoding(n + 1), ()) for n in range(4)]
    assert [len(draft.tokens) for draft in generator.generate(drafts)] == [1, 2, 3, 4]
    assert rows == [4, 3, 2, 1]


def test_a_far_longer_prompt_gets_a_batch_of_its_own(make_llm):
    model, batches = load(make_llm("bloom")), []
    generator = Generator(model, None)
    model.get_input_embeddings().register_forward_pre_hook(lambda _, x: batches.append(x[0].shape))
    lengths = 20, 300, 21, 22
    list(generator.generate([Draft(question(range(5, 5 + n)), Decoding(1), ()) for n in lengths]))
    assert batches == [(1, 300), (3, 22)]


LONGROPE = {
    "rope_type": "longrope",
    "rope_theta": 1e4,
    "original_max_position_embeddings": 40,
    "short_factor": [1.0] * 4,
    "long_factor": [9.0] * 4,
}


def test_a_long_prompt_does_not_rescale_the_positions_of_a_short_one(make_llm):
    model = load(make_llm("phi3", rope_parameters=LONGROPE, original_max_position_embeddings=40))

    def reply_to_first(*lengths):
        drafts = [Draft(question(range(20, 20 + n)), Decoding(5), ()) for n in lengths]
        list(Generator(model, None).generate(drafts))
        return drafts[0].tokens

    assert reply_to_first(34, 42) == reply_to_first(34)
    # This reply crosses the limit, where transformers computes Phi-3's cache again.
    written = model.generate(torch.arange(20, 58)[None], max_new_tokens=5, eos_token_id=None)
    assert reply_to_first(38) == written[0, 38:].tolist()


def test_llama_4_is_not_padded_to_where_it_scales_its_attention(make_llm):
    sizes = {"intermediate_size_mlp": 16, "num_local_experts": 2, "no_rope_layers": [0, 0]}
    model = load(make_llm("llama4_text", floor_scale=36, attn_scale=5.0, **sizes))
    assert Generator(model, None).pads
    assert_replies_are_greedy(model)


@pytest.fixture(scope="module")
def gemma(make_llm):
    return load(make_llm("gemma2", **SETTINGS["gemma2"]))


@given(
    st.lists(st.lists(st.sampled_from([7, 8]), min_size=1, max_size=12), min_size=1, max_size=5),
    st.sampled_from([None, 1, 2]),
)
def test_prompts_that_repeat_or_contain_each_other_score_as_alone(gemma, contexts, batch_size):
    questions = [question(context) for context in contexts]
    assert_scores_are_exact(SharedPrefixes(gemma, batch_size), gemma, questions)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("bloom", {}),
        ("mamba", {}),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}),
    ],
)
def test_a_model_that_a_tree_would_change_gets_whole_prompts(make_llm, kind, settings):
    assert not can_share(load(make_llm(kind, **settings)))


@pytest.mark.parametrize("batch_size", [None, 1, 4])
def test_each_shared_token_is_computed_once(llama, batch_size):
    model, computed = load(llama), []
    model.get_input_embeddings().register_forward_pre_hook(
        lambda _, x: computed.append(x[0].numel())
    )
    questions = [
        question([*range(20, 40), *range(premise, premise + 10), *[hypothesis] * 5])
        for hypothesis in (70, 71, 72)
        for premise in (50, 60)
    ]
    list(SharedPrefixes(model, batch_size).score(questions))
    assert sum(computed) == 20 + 2 * 10 + 6 * (5 + 3)


def test_a_sampled_reply_is_the_same_in_any_batch_order_or_path(gemma, monkeypatch):
    def replies(runner, questions, seed=0):
        drafts = [Draft(q, Decoding(6, temperature=1.0, seed=seed), ()) for q in questions]
        return {draft.question: draft.tokens for draft in runner.generate(drafts)}

    together = replies(Generator(gemma, None), QUESTIONS)
    assert replies(Generator(gemma, 1), QUESTIONS[::-1]) == together
    assert replies(Generator(gemma, None), QUESTIONS, seed=1) != together
    monkeypatch.setattr(tree, "ARCHITECTURES", ())
    unlisted = Generator(gemma, None)
    assert replies(unlisted, QUESTIONS) == together
    unlisted.pads = False
    assert replies(unlisted, QUESTIONS) == together


def test_sampling_follows_the_tempered_distribution():
    draft = Draft(QUESTIONS[0], Decoding(4000, temperature=0.5), ())
    while not draft.done:
        extend_each([draft], torch.tensor([[0.0, 0.25, 0.75]]).log())
    assert draft.tokens.count(0) == 0
    assert draft.tokens.count(1) / 4000 == pytest.approx(0.25**2 / (0.25**2 + 0.75**2), abs=0.015)


def test_a_temperature_too_low_for_float32_is_greedy():
    draft = Draft(QUESTIONS[0], Decoding(1, temperature=1e-50), ())
    extend_each([draft], torch.tensor([[0.1, 0.6, 0.3]]).log())
    assert draft.tokens == [1]
