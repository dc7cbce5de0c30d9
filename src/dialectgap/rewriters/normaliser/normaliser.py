"""The normaliser that users call, save and load."""

import json
from dataclasses import fields
from functools import cached_property
from pathlib import Path

from dialectgap.errors import InputError
from dialectgap.rewriters.normaliser.corrections import Corrections, read_corrections, word_list
from dialectgap.rewriters.normaliser.model import FORMAT, LearnedModel
from dialectgap.rewriters.normaliser.rewriting import Decoder
from dialectgap.runs.adaptation import WORD_LIST
from dialectgap.storage.files import StrPath, digest, read_versioned, replace_file
from dialectgap.storage.folder import OutputFolder

MODEL_FILE = "normaliser.json"
_REWRITING = 3
"""Raise this whenever a stored normaliser may give other output, so that runs ask again."""
_REMEDY = "Restore it, or run `dialectgap adapt` into a new folder."


class Normaliser:
    """Rewrites dialect text in the standard language. `dialectgap adapt` learns one.

    Threads may share it, and it can be pickled for worker processes.
    """

    def __init__(self, model: LearnedModel, corrections: Corrections) -> None:
        self._model, self._corrections = model, corrections
        self._decoder = Decoder(model, corrections)

    @classmethod
    def load(cls, folder: StrPath) -> "Normaliser":
        """Return the normaliser in a folder, with any corrections made to its word list.

        Raises InputError if the folder is missing, damaged or from a later release.
        """
        folder = Path(folder).expanduser()
        try:
            model = read_versioned(folder / MODEL_FILE, LearnedModel, FORMAT, _REMEDY)
            return cls(model, read_corrections(folder / WORD_LIST, model))
        except OSError as error:
            raise InputError(_unreadable(folder, error)) from error

    def __call__(self, text: str) -> str:
        """Return the text with its dialect words replaced, and everything else as it was."""
        pieces, done = [], 0
        for start, end, replacement in self.edits(text):
            pieces += [text[done:start], replacement]
            done = end
        return "".join(pieces) + text[done:]

    def edits(self, text: str) -> list[tuple[int, int, str]]:
        """Return each change as `(start, end, replacement)` for `text[start:end]`, in order."""
        if not isinstance(text, str):
            raise InputError(f"A normaliser takes one text, not a {type(text).__name__}.")
        return [edit for edit in self._decoder.edits(text) if text[edit[0] : edit[1]] != edit[2]]

    def save(self, folder: StrPath) -> None:
        """Write the normaliser's two files into a folder, and leave its other files alone.

        Raises InputError, and writes nothing, if it would replace a file that someone has edited.
        """
        out = OutputFolder(Path(folder).expanduser())
        path, content = out.path / WORD_LIST, _as_json(self._model)
        # The model comes last, since it marks the folder as a normaliser.
        files = {
            WORD_LIST: word_list(path, self._model),
            MODEL_FILE: (json.dumps(content, ensure_ascii=False, indent=1) + "\n").encode(),
        }
        if (edited := self._corrections.file) in (None, files[WORD_LIST]):
            out.write(files)
            return
        # An edited list is not recorded as dialectgap's, so that no later save replaces it.
        if not (path.is_file() and path.read_bytes() == edited):
            out.check([WORD_LIST])
        out.write({MODEL_FILE: files[MODEL_FILE]})
        replace_file(path, edited)

    @cached_property
    def identity(self) -> str:
        """A hash of all that was learned and corrected. It changes if the output may."""
        added = {old: list(own.items()) for old, own in self._corrections.added.items()}
        return digest([_REWRITING, _as_json(self._model), added, self._corrections.kept])

    @property
    def dialects(self) -> tuple[str, ...]:
        """The names of the dialects that it learned. Pairs that named none are under ""."""
        return tuple(self._model.dialects)

    @property
    def model(self) -> LearnedModel:
        """What it learned. This is not part of the public interface."""
        return self._model

    @property
    def corrections(self) -> Corrections:
        """How its word list was edited. This is not part of the public interface."""
        return self._corrections

    def __reduce__(self) -> tuple[type["Normaliser"], tuple[LearnedModel, Corrections]]:
        return type(self), (self._model, self._corrections)  # The caches cannot be pickled.


def _as_json(model: LearnedModel) -> dict[str, object]:
    content = {field.name: getattr(model, field.name) for field in fields(model)}
    content["dialects"] = {name: vars(one) for name, one in model.dialects.items()}
    content["languages"] = vars(model.languages)
    if model.format == 1:
        del content["languages"]
    return content


def _unreadable(folder: Path, error: OSError) -> str:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        return f"{error.filename}: {error.strerror}."
    if (folder / MODEL_FILE).exists():
        return f"{folder} has no {WORD_LIST}. {_REMEDY}"
    return (
        f"{folder} is not a normaliser: it has no {MODEL_FILE}. "
        "Name a folder that `dialectgap adapt --out` wrote."
    )
