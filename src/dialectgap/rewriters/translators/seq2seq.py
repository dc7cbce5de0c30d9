"""A Hugging Face translation model: Marian, M2M100, NLLB, MADLAD or T5."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.rewriters.translators.options import Translate
from dialectgap.rewriters.translators.steering import Steering, choose_family
from dialectgap.rewriters.translators.translator import Translation

_MAX_TOKENS = 512
_BATCH_ON_CPU, _BATCH = 16, 128
_BATCHES_A_SAVE = 4
_FULL_STOP = re.compile(r"(?<![\w.!?…])(\w*)([.!?…]+)[\"'”’»)]* (?=[\"'“‘«(¿¡]*(\w))")
_TITLES = {"Mr", "Mrs", "Ms", "Dr", "Dra", "Prof", "St", "Sr", "Sra", "Jr", "vs", "EE"}
_TITLES |= {"Gen", "Sen", "Rep", "Gov", "Mt", "Lt", "Col", "Capt"}


def split_sentences(text: str) -> list[str]:
    """Return a text's sentences. These models learned from single ones, and drop a second."""
    line = " ".join(text.split())
    ends = []
    for stop in _FULL_STOP.finditer(line):
        word, marks, following = stop.groups()
        # An initial, a title, or an ordinal as Basque and German write them.
        shortened = len(word) == 1 or word in _TITLES or (word.isdigit() and len(word) < 3)
        opens = not following.islower() and not following.isdigit()
        if opens and not (marks == "." and shortened):
            ends.append(stop.end())
    return [line[a:b].strip() for a, b in zip([0, *ends], [*ends, len(line)], strict=True)]


class Seq2Seq:
    """Decodes with the model's own beams, never by sampling.

    Raises InputError for a model of another family.
    """

    def __init__(self, options: Translate, checkpoint: Checkpoint) -> None:
        options.take_only("revision", "max_new_tokens", engine="a local model")
        self._checkpoint, self._steer = checkpoint, choose_family(checkpoint)
        positions = checkpoint.config.get("max_position_embeddings")  # T5 has no such limit.
        self._positions = positions or _MAX_TOKENS
        self._new_tokens = options.max_new_tokens or _MAX_TOKENS
        if positions:
            self._new_tokens = min(self._new_tokens, positions - 1)
        self._steerings: dict[str, Steering] = {}
        self.name = checkpoint.name
        self.options = replace(options, engine=checkpoint.location, revision=checkpoint.revision)
        self.identity: Mapping[str, str | int] = {
            **{
                "translate" if key == "model" else f"translate_{key}": value
                for key, value in checkpoint.identity().items()
            },
            "translate_tokens": self._new_tokens,
        }

    def version(self, source: str) -> str:
        self._steering(source)
        return self.name

    def translate(self, texts: Sequence[str], source: str) -> Iterator[tuple[int, Translation]]:
        from dialectgap.backends.batching import Batcher, is_accelerated
        from dialectgap.backends.weights import running

        steering = self._steering(source)
        if steering.source_code:
            self._tokenizer.src_lang = steering.source_code
        order = sorted(range(len(texts)), key=lambda position: -len(texts[position]))
        size = _BATCH if texts and is_accelerated(self._model) else _BATCH_ON_CPU
        batcher, step = Batcher(None, size), size * _BATCHES_A_SAVE
        for start in range(0, len(order), step):
            parts = {at: split_sentences(texts[at]) for at in order[start : start + step]}
            sentences = sorted(
                {s for part in parts.values() for s in part}, key=lambda s: (len(s), s)
            )
            with running(self.name):
                written = batcher.run(
                    sentences,
                    lambda waiting: range(1, len(waiting) + 1),
                    partial(self._generate, steering=steering),
                )
                made = dict(zip(sentences, written, strict=True))
            for position, part in parts.items():
                yield position, _joined([made[sentence] for sentence in part])

    def _steering(self, source: str) -> Steering:
        if source not in self._steerings:  # Kept, so that a warning is given once.
            languages = source, self.options.target
            self._steerings[source] = self._steer(self._checkpoint, self._tokenizer, *languages)
        return self._steerings[source]

    def _generate(self, sentences: Sequence[str], steering: Steering) -> Iterator[Translation]:
        tokenizer, model = self._tokenizer, self._model
        texts = [steering.prefix + sentence for sentence in sentences]
        read = tokenizer(texts)["input_ids"]
        inputs = tokenizer(
            texts, padding=True, truncation=True, max_length=self._positions, return_tensors="pt"
        )
        target = steering.target_token
        forced = {"forced_bos_token_id": tokenizer.convert_tokens_to_ids(target)} if target else {}
        written = model.generate(
            **inputs.to(model.device),
            **forced,
            max_new_tokens=self._new_tokens,
            do_sample=False,
            num_return_sequences=1,
            forced_eos_token_id=None,  # Marian's default would hide a cut behind a proper ending.
        )
        # The first token only starts the decoder, and NLLB uses its end token for that.
        for ids, given in zip(written[:, 1:].tolist(), read, strict=True):
            text = tokenizer.decode(ids[bool(target) :], skip_special_tokens=True)
            cut = len(given) > self._positions or tokenizer.eos_token_id not in ids
            # T5's tokenizer class gives MADLAD's end token for an unknown character.
            unknown = {tokenizer.unk_token_id, tokenizer.eos_token_id} & set(given[:-1])
            yield Translation(text.strip(), cut, unreadable=bool(unknown))

    @cached_property
    def _tokenizer(self) -> Any:
        from dialectgap.backends.weights import load_tokenizer

        return load_tokenizer(self._checkpoint)

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModelForSeq2SeqLM

        from dialectgap.backends.weights import load_weights

        # Always float32, so that the translations are the same on every device.
        return load_weights(AutoModelForSeq2SeqLM, self._checkpoint, self.options, "float32")


def _joined(sentences: list[Translation]) -> Translation:
    written = [sentence.text for sentence in sentences if sentence.text]
    lost = 0 < len(written) < len(sentences)
    cut = lost or any(sentence.cut_off for sentence in sentences)
    return Translation(" ".join(written), cut, any(sentence.unreadable for sentence in sentences))
