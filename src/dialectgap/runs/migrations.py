"""Open the runs of every earlier format. The files on disk are left as they are."""

from dataclasses import dataclass, replace
from pathlib import Path

import regex

from dialectgap.runs.records import FORMAT, LLM_FORMAT, Manifest
from dialectgap.storage.address import public_address
from dialectgap.storage.files import read_versioned

_CJK = "\u3040-\u30ff\u3400-\u9fff"
_LETTERS = rf"[^\s\p{{P}}{_CJK}]+"
FORMAT_1_WORD = regex.compile(rf"(?!\p{{P}})[{_CJK}]|{_LETTERS}(?:['’]{_LETTERS})*")
"""A word, in the explanations of some runs of format 1. They hold only the answers to edited texts,
so they can be read only with the words by which those edits were found."""


@dataclass(frozen=True, kw_only=True)
class _StoredManifest(Manifest):
    readers: tuple[str, ...] = ()
    """Before format 4: the versions of the code that turned an LLM's output into labels."""


def migrated_manifest(path: Path) -> Manifest:
    """Return a manifest of any format. Raises InputError if it is damaged or too new."""
    remedy = "Restore it, or evaluate into a new folder."
    values = dict(vars(read_versioned(path, _StoredManifest, FORMAT, remedy)))
    readers, manifest = values.pop("readers"), Manifest(**values)
    identity = dict(manifest.system.identity)
    # Earlier releases stored a secret that stood in a server's host or path.
    for key, model in (("server", "model"), ("translate_server", "translate")):
        if "://" in str(identity.get(key)):
            identity[key] = public_address(identity[key], identity.get(model, ""))
    manifest = replace(manifest, system=replace(manifest.system, identity=identity))
    if manifest.format >= LLM_FORMAT or "prompt" not in identity:
        return manifest
    if "parser" not in identity:
        # Scores without a reader may have been taken at the wrong place in a chat model's reply.
        return replace(manifest, format=LLM_FORMAT, read_only=not readers)
    # These formats store `parser: 1` whatever read the replies, and the true version in `readers`.
    parser = "+".join(readers) or identity["parser"]
    system = replace(manifest.system, identity={**identity, "parser": parser})
    return replace(manifest, format=LLM_FORMAT, system=system, read_only=True)
