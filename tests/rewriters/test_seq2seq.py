"""Tiny models of each family, which learn a few lines by heart in the form that it documents."""

import io
import json
import shutil

import pytest
import sentencepiece
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from dialectgap.errors import InputError
from dialectgap.rewriters.translators.opening import open_translator
from dialectgap.rewriters.translators.options import Translate
from dialectgap.rewriters.translators.seq2seq import split_sentences
from dialectgap.rewriters.translators.translator import Translation

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Recommended. pip install sacre")]

LETTERS = list("▁.BEYNSabeinosz")
SIZES = {
    **{"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "dropout": 0.0},
    **{"encoder_attention_heads": 2, "decoder_attention_heads": 2},
    **{"encoder_ffn_dim": 32, "decoder_ffn_dim": 32, "max_position_embeddings": 32},
}


def teach(folder, config, tokenizer, lessons):
    """Save a model that has learned pairs of token lists."""
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    inputs, labels = (
        torch.nn.utils.rnn.pad_sequence(
            [torch.tensor(tokenizer.convert_tokens_to_ids(tokens)) for tokens in side],
            batch_first=True,
            padding_value=pad,
        )
        for side, pad in zip(zip(*lessons, strict=True), (config.pad_token_id, -100), strict=True)
    )
    optimiser = torch.optim.Adam(model.parameters(), 5e-3)
    for _ in range(400):
        loss = model(inputs, attention_mask=inputs != config.pad_token_id, labels=labels).loss
        if loss < 0.02:
            break
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def spelled(text, *opening):
    return [*opening, "▁", *text, "</s>"]


@pytest.fixture(scope="module")
def nllb(tmp_path_factory):
    codes = ["eng_Latn", "eus_Latn", "spa_Latn", "zho_Hans", "zho_Hant"]
    vocab = {token: n for n, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", *LETTERS])}
    tokenizer = transformers.NllbTokenizer(vocab=vocab, extra_special_tokens=codes)
    lessons = [
        (spelled("Bai.", "eus_Latn"), spelled("Yes.", "eng_Latn")),
        (spelled("Bai.", "eus_Latn"), spelled("Si.", "spa_Latn")),
        (spelled("Bai.", "eng_Latn"), spelled("Ba.", "spa_Latn")),
        (spelled("Ez.", "eus_Latn"), spelled("No.", "eng_Latn")),
    ]
    config = transformers.M2M100Config(
        vocab_size=len(tokenizer), encoder_layerdrop=0.0, decoder_layerdrop=0.0, **SIZES
    )
    config.attention_dropout = 0.0
    return teach(tmp_path_factory.mktemp("nllb"), config, tokenizer, lessons)


def make_marian(folder, tags, lessons):
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LETTERS[1:]), model_writer=pieces, model_type="char", minloglevel=2
    )
    tokens = ["</s>", "<unk>", *LETTERS, *tags, "<pad>"]
    spm, vocab = folder / "pieces", folder / "words"
    spm.write_bytes(pieces.getvalue())
    vocab.write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
    tokenizer = transformers.MarianTokenizer(str(spm), str(spm), str(vocab))
    pad = len(tokens) - 1
    config = transformers.MarianConfig(
        vocab_size=len(tokens), pad_token_id=pad, decoder_start_token_id=pad, **SIZES
    )
    config.scale_embedding = True
    return teach(folder, config, tokenizer, lessons)


@pytest.fixture(scope="module")
def marian(tmp_path_factory):
    lessons = [(spelled("Bai."), spelled("Yes.")), (spelled("Ez."), spelled("No."))]
    return make_marian(tmp_path_factory.mktemp("opus-mt-eu-en", numbered=False), [], lessons)


def translate(model, texts, source, target, **more):
    engine = open_translator(Translate(str(model), target=target, **more))
    made = dict(engine.translate(texts, source))
    return [made[position] for position in range(len(texts))]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [("eu", "en", "Yes."), ("eus_Latn", "Spanish", "Si."), ("en", "spa_Latn", "Ba.")],
)
def test_nllb_is_told_both_languages(nllb, source, target, expected):
    assert translate(nllb, ["Bai."], source, target) == [Translation(expected)]


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("eus_latn", "en", 'no language "eus_latn". Did you mean "eus_Latn"'),
        ("eu", "fr", 'no language "fr"'),
        ("eu", "zh", "has zho_Hans, zho_Hant"),
    ],
)
def test_a_code_that_nllb_lacks_is_refused(nllb, source, target, message):
    with pytest.raises(InputError, match=message):
        translate(nllb, ["Bai."], source, target)


@pytest.mark.parametrize("family", ["nllb", "marian"])
def test_every_sentence_of_a_text_is_translated(family, request):
    made = translate(request.getfixturevalue(family), ["Ez.", "Bai. Ez. Bai."], "eu", "en")
    assert made == [Translation("No."), Translation("Yes. No. Yes.")]


@pytest.mark.parametrize(("family", "limit"), [("nllb", 4), ("marian", 3)])
def test_a_translation_that_reaches_the_token_limit_is_cut_off(family, limit, request):
    made = translate(request.getfixturevalue(family), ["Bai."], "eu", "en", max_new_tokens=limit)
    assert made == [Translation("Ye", cut_off=True)]


def test_a_sentence_too_long_for_the_model_is_cut_off(marian):
    assert translate(marian, ["Bai" * 20], "eu", "en")[0].cut_off


@pytest.mark.parametrize(("source", "target"), [("es", "en"), ("eu", "es")])
def test_marian_refuses_any_pair_but_its_own(marian, source, target):
    with pytest.raises(InputError, match="translates from eu to en"):
        translate(marian, ["Bai."], source, target)


def test_marian_of_an_unknown_pair_gets_a_warning(marian, tmp_path, cli, write_table):
    model, table = shutil.copytree(marian, "mine"), write_table("in.tsv", ["text"], ["Bai."])
    done = cli("translate", table, "--engine", model, "--from=eu", "--to=en", "--out=out.tsv")
    assert "mine does not say that it translates from eu to en" in done.err
    assert (tmp_path / "out.tsv").read_text() == "text\nYes.\n"


def test_marian_with_several_targets_is_told_which(tmp_path):
    (folder := tmp_path / "opus-mt-eu-mul").mkdir()
    lessons = [
        (spelled("Bai.", ">>eng<<"), spelled("Yes.")),
        (spelled("Bai.", ">>spa<<"), spelled("Si.")),
    ]
    make_marian(folder, [">>eng<<", ">>spa<<"], lessons)
    assert [translate(folder, ["Bai."], "eu", to)[0].text for to in ("en", "es")] == ["Yes.", "Si."]


def test_madlad_is_told_the_target(tmp_path):
    tokens = ["<pad>", "</s>", "<unk>", *LETTERS, "<2en>", "<2es>"]
    tokenizer = transformers.T5Tokenizer(vocab=[(token, -1.0) for token in tokens], extra_ids=0)
    config = transformers.T5Config(
        **{"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2},
        **{"vocab_size": len(tokens), "dropout_rate": 0.0, "decoder_start_token_id": 0},
    )
    lessons = [
        (spelled("Bai.", "▁", "<2en>"), spelled("Yes.")),
        (spelled("Bai.", "▁", "<2es>"), spelled("Si.")),
    ]
    model = teach(tmp_path, config, tokenizer, lessons)
    assert [translate(model, ["Bai."], "eu", to)[0].text for to in ("en", "es")] == ["Yes.", "Si."]
    with pytest.raises(InputError, match='no language "fr"'):
        translate(model, ["Bai."], "eu", "fr")


def test_t5_small_really_translates_and_knows_only_its_own_pairs():
    made = translate(
        "google-t5/t5-small", ["The house is wonderful.", "Thank you, Ñu."], "en", "de"
    )
    assert made[0] == Translation("Das Haus ist wunderbar.")
    assert "dank" in made[1].text.casefold()
    assert made[1].unreadable
    with pytest.raises(InputError, match=r"en to de.*and not eu to en"):
        translate("google-t5/t5-small", ["Bai."], "eu", "en")


def test_new_weights_in_the_same_folder_are_another_engine(marian, nllb, tmp_path):
    folder = shutil.copytree(marian, tmp_path / "model")
    before = open_translator(Translate(str(folder))).identity
    shutil.copy(nllb / "model.safetensors", folder)
    assert open_translator(Translate(str(folder))).identity != before


def test_a_model_that_is_no_translator_is_refused(tiny_encoder):
    with pytest.raises(InputError, match="is a bert model"):
        open_translator(Translate(str(tiny_encoder)))


@pytest.mark.parametrize(
    "sentences",
    [
        ["Vino.", "¿Y tú?", '"No."', "Él sí…", "Bai!"],
        ["Mr. J. Smith of the U.S. Army paid 3.50, e.g. in cash."],
        ["Gaur 2. Mundu Gerra aipatu du.", "It was 1945.", "Then no more"],
    ],
)
def test_sentences_end_at_stops_but_not_at_abbreviations(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@given(st.text(st.sampled_from('abAB1 .!?"¿\n')))
def test_splitting_loses_no_word(text):
    assert " ".join(split_sentences(text)).split() == text.split()


def test_a_batch_that_fills_the_memory_is_halved(marian, monkeypatch):
    generate, sizes = transformers.MarianMTModel.generate, []

    def one_at_most(model, input_ids, **settings):
        sizes.append(len(input_ids))
        if len(input_ids) > 1:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return generate(model, input_ids, **settings)

    texts = ["Bai.", "Ez.", "Bia.", "Eza."]
    expected = translate(marian, texts, "eu", "en")
    monkeypatch.setattr(transformers.MarianMTModel, "generate", one_at_most)
    assert translate(marian, texts, "eu", "en") == expected
    assert sizes == [4, 2, 1, 1, 1, 1]
