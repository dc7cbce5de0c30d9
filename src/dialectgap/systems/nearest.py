"""Run an embedding model with sentence-transformers, which knows its pooling and its prompts."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
import transformers
from sentence_transformers import SentenceTransformer

from dialectgap.backends.batching import Batcher, padded_sizes, pass_tokens
from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.backends.weights import (
    choose_device,
    has_unknown_token,
    loading,
    placement,
    running,
)
from dialectgap.errors import InputError
from dialectgap.systems.model import Model

_AT_ONCE = 256  # Their similarities to every candidate are in memory together.


class NearestText:
    """A loaded model with its candidates' embeddings. Raises InputError if it cannot be loaded."""

    def __init__(self, checkpoint: Checkpoint, options: Model, candidates: Sequence[str]) -> None:
        self._name = checkpoint.name
        device = str(choose_device(options.device))
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        weights = {"use_safetensors": None if options.allow_pickle else True}
        with loading(checkpoint.name):
            self._model = model = SentenceTransformer(
                checkpoint.location,
                revision=checkpoint.revision,
                device=device,
                trust_remote_code=False,
                local_files_only=checkpoint.offline,
                model_kwargs=weights | {"dtype": options.dtype or "float32"},
            )
        if options.max_length:
            model.max_seq_length = min(options.max_length, model.max_seq_length)
        self._batcher = Batcher(options.batch_size, pass_tokens(model))
        self.settings = {**placement(model), "batch_size": str(self._batcher)}
        # A sentence and its standard version are texts of one kind, unlike a query and a document.
        self._for_text = model.encode_query if options.candidates else model.encode
        for_candidate = model.encode_document if options.candidates else model.encode
        self._candidates, _ = self._embed(for_candidate, candidates)

    def find(self, texts: Sequence[str]) -> Iterator[tuple[int, dict[str, bool]]]:
        """Yield the position of each text's nearest candidate, and what the tokenizer lost."""
        model = self._model
        for start in range(0, len(texts), _AT_ONCE):
            vectors, tokens = self._embed(self._for_text, texts[start : start + _AT_ONCE])
            nearest = model.similarity(vectors, self._candidates)
            for position, ids in zip(nearest.argmax(dim=1).tolist(), tokens, strict=True):
                cut, lost = len(ids) > model.max_seq_length, has_unknown_token(model.tokenizer, ids)
                yield position, {"truncated": cut, "unreadable": lost}

    def _embed(self, encode: Any, texts: Sequence[str]) -> tuple[Any, list[list[int]]]:
        """Return the texts' embeddings, and their tokens before any are cut."""
        settings = {"convert_to_tensor": True, "show_progress_bar": False}
        tokens = self._model.tokenizer(list(texts))["input_ids"]
        lengths = [min(len(ids), self._model.max_seq_length) for ids in tokens]
        order = sorted(range(len(texts)), key=lengths.__getitem__, reverse=True)
        with running(self._name):
            rows = self._batcher.run(
                order,
                lambda waiting: padded_sizes(self._model, (lengths[n] for n in waiting)),
                lambda batch: encode([texts[n] for n in batch], batch_size=len(batch), **settings),
            )
            vectors = torch.stack(list(rows))[torch.tensor(order).argsort()].float()
        if not vectors.isfinite().all():
            raise InputError(
                f"{self._name} gave NaN or infinite embeddings in {self.settings['dtype']}. If "
                "float32 does too, its weights are damaged."
            )
        return vectors, tokens
