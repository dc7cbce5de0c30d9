"""Turn what a user names into the engine of the right kind."""

from dialectgap.backends.checkpoint import find_checkpoint
from dialectgap.errors import InputError, suggestion
from dialectgap.rewriters.translators.apertium import Apertium
from dialectgap.rewriters.translators.normaliser import NormaliserEngine
from dialectgap.rewriters.translators.options import APERTIUM, RELEASED, STANDARD, Translate
from dialectgap.rewriters.translators.protocol import Translator
from dialectgap.rewriters.translators.seq2seq import Seq2Seq
from dialectgap.rewriters.translators.server import ServerTranslator


def open_translator(options: Translate) -> Translator:
    """Return the engine, with nothing loaded. Raises InputError if there is no such engine."""
    if options.base_url is not None:
        return ServerTranslator(options)
    if options.is_normaliser:
        return NormaliserEngine(options)
    if options.engine == RELEASED:
        raise InputError(
            "The released translations cover only their benchmark's own rows, and cannot "
            "translate new text. Choose another engine."
        )
    if options.target == STANDARD:
        raise InputError(
            f"{options.engine} cannot rewrite a language in its standard form. That takes an LLM "
            "behind a server: name its model and its base URL."
        )
    if options.engine == APERTIUM:
        return Apertium(options)
    try:
        checkpoint = find_checkpoint(options.engine, options.revision)
    except InputError as error:
        hint = suggestion(options.engine, [APERTIUM, RELEASED])
        raise InputError(
            f"{error} An engine is {APERTIUM}, {RELEASED}, a translation model, or an LLM with its "
            f"server's base URL.{hint}"
        ) from error
    return Seq2Seq(options, checkpoint)
