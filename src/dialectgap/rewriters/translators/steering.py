"""How each family of Hugging Face translation models is told the languages.

Languages are checked here, because given an unknown one these models write another language.
"""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from dialectgap.backends.checkpoint import Checkpoint
from dialectgap.errors import InputError, suggestion
from dialectgap.rewriters.translators.languages import contradicts, language_code

log = logging.getLogger(__name__)

_MARIAN_NAME = re.compile(r"opus-mt-(?:tc-\w+-)?(\w+)-(\w+)$")


@dataclass(frozen=True)
class Steering:
    """Text to put before each sentence, or the source's code and the translation's first token."""

    prefix: str = ""
    source_code: str | None = None
    target_token: str | None = None


Steer = Callable[[Checkpoint, Any, str, str], Steering]
"""Takes the tokenizer, the source and the target. Raises InputError for an unknown language."""


def choose_family(checkpoint: Checkpoint) -> Steer:
    """Return the way to steer a model. Raises InputError if it is of no known family."""
    kind = checkpoint.config.get("model_type")
    if kind == "marian":
        return _marian
    if kind in ("m2m_100", "nllb-moe"):
        return _m2m100_or_nllb
    if kind == "t5":
        return _t5 if _t5_prefixes(checkpoint) else _madlad
    raise InputError(
        f"{checkpoint.name} is a {kind} model, not a Marian, M2M100, NLLB, MADLAD or T5 "
        "translation model. To translate with an LLM, serve it and name the server's base URL."
    )


def check_named_pair(name: str, source: str, target: str) -> None:
    """Raise InputError if a model's name alone shows that it translates another pair."""
    if named := _MARIAN_NAME.search(name):
        wanted = (language.partition("_")[0] for language in (source, target))
        if any(map(contradicts, named.groups(), wanted)):
            raise _wrong_pair(name, named.groups(), source, target)


def _wrong_pair(name: str, own: Sequence[str], source: str, target: str) -> InputError:
    return InputError(
        f"{name} translates from {own[0]} to {own[1]}, not from {source} to {target}. "
        f"Choose that pair's model, such as Helsinki-NLP/opus-mt-{source}-{target}."
    )


def _marian(checkpoint: Checkpoint, tokenizer: Any, source: str, target: str) -> Steering:
    named = _MARIAN_NAME.search(checkpoint.name)
    pair = named.groups() if named else (tokenizer.source_lang, tokenizer.target_lang)
    own = [language_code(side or "?") for side in pair]
    tags = {t[2:-2]: t for t in tokenizer.get_vocab() if t.startswith(">>") and t.endswith("<<")}
    # A model with several targets takes a tag; a side may also name a group, such as "mul".
    sides = [(own[0], source)] if len(tags) > 1 else [(own[0], source), (own[1], target)]
    if any(contradicts(side, wanted) for side, wanted in sides):
        raise _wrong_pair(checkpoint.name, own, source, target)
    if any(side != language_code(wanted) for side, wanted in sides):
        log.warning(f"{checkpoint.name} does not say that it translates from {source} to {target}.")
    if len(tags) <= 1:
        return Steering()
    return Steering(f"{_token(checkpoint, tags, target)} ")


def _m2m100_or_nllb(checkpoint: Checkpoint, tokenizer: Any, source: str, target: str) -> Steering:
    # The two share an architecture. Only M2M100's tokenizer lists its languages.
    if tokens := getattr(tokenizer, "lang_code_to_token", None):
        codes = {code: code for code in tokens}
        return Steering("", _token(checkpoint, codes, source), _token(checkpoint, tokens, target))
    codes = {t: t for t in tokenizer.get_vocab() if re.fullmatch(r"[a-z]{3}_[A-Z][a-z]{3}", t)}
    return Steering("", _token(checkpoint, codes, source), _token(checkpoint, codes, target))


def _madlad(checkpoint: Checkpoint, tokenizer: Any, source: str, target: str) -> Steering:
    tags = {t[2:-1]: t for t in tokenizer.get_vocab() if re.fullmatch(r"<2[\w-]+>", t)}
    return Steering(f"{_token(checkpoint, tags, target)} ")


def _t5(checkpoint: Checkpoint, tokenizer: Any, source: str, target: str) -> Steering:
    prefixes = _t5_prefixes(checkpoint)
    if (pair := f"{source} to {target}") not in prefixes:
        raise InputError(
            f"{checkpoint.name} translates {', '.join(prefixes)}, and not {pair}. "
            "Choose another engine."
        )
    return Steering(prefixes[pair])


def _t5_prefixes(checkpoint: Checkpoint) -> dict[str, str]:
    tasks = checkpoint.config.get("task_specific_params") or {}
    return {
        task.removeprefix("translation_").replace("_", " "): settings["prefix"]
        for task, settings in tasks.items()
        if task.startswith("translation_") and "prefix" in settings
    }


def _token(checkpoint: Checkpoint, tokens: dict[str, str], language: str) -> str:
    """Return a language's token. Its script may be left out where the model has only one."""
    if language in tokens:
        return tokens[language]
    wanted = language_code(language)
    found = sorted(code for code in tokens if language_code(code.partition("_")[0]) == wanted)
    found = [code for code in found if "_" not in code][:1] or found
    if len(found) == 1:
        return tokens[found[0]]
    if found:
        raise InputError(f'{checkpoint.name} has {", ".join(found)} for "{language}". Name one.')
    hint = suggestion(language, tokens) or " See the codes on its model card."
    raise InputError(f'{checkpoint.name} has no language "{language}".{hint}')
