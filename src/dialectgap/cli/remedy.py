"""Rewrite the user's command so that it runs."""

import shlex
from collections.abc import Sequence

from dialectgap.errors import InputError
from dialectgap.systems.model import Model
from dialectgap.systems.remedies import Remedy, UnfitModelError


def with_command(error: InputError, arguments: Sequence[str]) -> str:
    """Return an error's message and, if other flags of `evaluate` mend it, the whole command."""
    if not isinstance(error, UnfitModelError) or arguments[0] != "evaluate":
        return str(error)
    return f"{error}\n{error.remedy.purpose}, run:\n  {_remedied(arguments, error.remedy)}"


def _remedied(arguments: Sequence[str], remedy: Remedy) -> str:
    """Return a command with the remedy's changes to its flags, quoted for a POSIX shell."""
    flags = Model.flags()
    takes_a_value = {Model.flag(option): bool(flags[option].metavar) for option in remedy.drop}
    end = arguments.index("--") if "--" in arguments else len(arguments)
    words, command = iter(arguments[:end]), ["dialectgap"]
    for word in words:
        if word.partition("=")[0] not in takes_a_value:
            command.append(word)
        elif takes_a_value.get(word):
            next(words, None)
    for option, value in remedy.add.items():
        command += [Model.flag(option), value] if isinstance(value, str) else [Model.flag(option)]
    return shlex.join([*command, *arguments[end:]])
