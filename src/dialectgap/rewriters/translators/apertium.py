"""Apertium, a rule-based engine that works offline.

A language pair is a pipeline of small programs. They are run here one by one, and not through the
`apertium` script, because the tagger carries state from text to text even in null-flush mode. In
one process a text's translation would depend on the texts before it, and that would show as a gap.
"""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from dialectgap.errors import InputError, quoted
from dialectgap.rewriters.translators.languages import language_code
from dialectgap.rewriters.translators.options import APERTIUM, Translate
from dialectgap.rewriters.translators.translator import Translation
from dialectgap.storage.files import digest, file_digest

_BATCH = 500
_PACKAGES = {
    frozenset(["eu", "en"]): "apertium-eu-en",
    frozenset(["eu", "es"]): "apertium-eu-es",
    frozenset(["es", "en"]): "apertium-eng-spa",
}
# What a pair's pipeline takes as arguments: no marks on unknown words, and no tagger option.
_ARGUMENTS = {"$1": ["-n"], "$2": []}


class Apertium:
    """Raises InputError for an option that Apertium does not have."""

    name = APERTIUM

    def __init__(self, options: Translate) -> None:
        options.take_only(engine="Apertium")
        self.options = options
        self.identity: Mapping[str, str | int] = {"translate": APERTIUM}

    def version(self, source: str) -> str:
        mode = self._mode(source)
        files = [Path(word) for word in shlex.split(mode.read_text("utf-8"))]
        data = digest([file_digest(f) for f in files if f.is_absolute() and f.is_file()])
        return f"Apertium {mode.stem}, data {data[:8]}"

    def translate(self, texts: Sequence[str], source: str) -> Iterator[tuple[int, Translation]]:
        stages = _stages(self._mode(source))
        for start in range(0, len(texts), _BATCH):
            streams = [_to_stream(text) for text in texts[start : start + _BATCH]]
            for stage in stages:
                if Path(stage[0]).name == "apertium-tagger":
                    streams = [_through(stage, [stream])[0] for stream in streams]
                else:
                    streams = _through(stage, streams)
            yield from enumerate((Translation(_from_stream(s)) for s in streams), start)

    def _mode(self, source: str) -> Path:
        """Return the file that lists the programs of a pair."""
        source, target = language_code(source), language_code(self.options.target)
        package = _PACKAGES.get(frozenset([source, target]))
        search = "`apt search ^apertium-`"
        program = shutil.which("apertium")
        if program is None:
            pair = package or f"(and a language pair; see {search})"
            raise InputError(
                f"Apertium is not installed. On Debian or Ubuntu: apt install apertium {pair}"
            )
        data = os.environ.get("APERTIUM_DATADIR")
        folder = Path(data) if data else Path(program).resolve().parents[1] / "share" / "apertium"
        modes = sorted((folder / "modes").glob("*.mode"))
        pairs = {tuple(map(language_code, mode.stem.split("-"))): mode for mode in modes}
        if (source, target) in pairs:
            return pairs[source, target]
        remedy = f"On Debian or Ubuntu, look for one with {search}."
        if package and target == "eu":
            remedy = "Its Basque pairs only translate from Basque, so choose another engine."
        elif package:
            remedy = f"On Debian or Ubuntu: apt install {package}"
        installed = ", ".join(mode.stem for mode in modes) or "none"
        raise InputError(
            f"Apertium has no pair from {source} to {target} (installed: {installed}). {remedy}"
        )


def _stages(mode: Path) -> list[list[str]]:
    """Return a pair's commands, each set to take texts that end in a NUL."""
    stages: list[list[str]] = [[]]
    for word in shlex.split(_run(["apertium-wblank-mode", "-z", str(mode)], "")):
        if word == "|":
            stages.append([])
        else:
            stages[-1] += _ARGUMENTS.get(word, [word])
    return stages


def _through(stage: list[str], streams: list[str]) -> list[str]:
    results = _run(stage, "".join(f"{stream}\0" for stream in streams)).split("\0")
    # Some programs add a NUL of their own. Any other difference would shift the texts.
    whole, surplus = results[: len(streams)], results[len(streams) :]
    if not surplus or not all(whole) or any(rest.strip() for rest in surplus):
        raise InputError(f"{stage[0]} did not keep the texts apart. Upgrade Apertium and the pair.")
    return whole


def _run(command: list[str], text: str) -> str:
    try:
        done = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
    except OSError as error:
        raise InputError(
            f"Apertium's {command[0]} cannot be run ({error.strerror}). Install Apertium 3.7 or "
            "newer, and all that the language pair depends on."
        ) from error
    if done.returncode:
        said = quoted(done.stderr.decode(errors="replace"), 200)
        raise InputError(f"Apertium's {command[0]} failed: {said}. Reinstall the language pair.")
    return done.stdout.decode()


def _to_stream(text: str) -> str:
    """Return text in Apertium's stream format, as its own plain-text reader would."""
    line = " ".join(text.replace("\0", " ").split())
    escaped = re.sub(r"[\\\[\]^$@/<>{}]", r"\\\g<0>", line).replace("~", "[~]")
    return f"{escaped}.[]"  # A full stop that ends the last sentence, marked for removal.


def _from_stream(stream: str) -> str:
    return " ".join(re.sub(r"\\(.)|\.\[\]|[\[\]]", r"\1", stream).split())
