"""Remove a model's thinking from its reply."""

import re

_TAGS = ("think", "thinking", "thought", "reasoning", "scratchpad", "seed:think", "mm:think")
_MARKERS = (
    *((f"<{tag}>", f"</{tag}>") for tag in _TAGS),
    (r"\[think]", r"\[/think]"),  # Mistral
    ("◁think▷", "◁/think▷"),  # Kimi
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    (r"<\|start_thinking\|>", r"<\|end_thinking\|>"),  # Command
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma 4
    (  # gpt-oss
        r"(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)(?:<\|message\|>)?",
        r"<\|channel\|>final(?: ?<\|constrain\|>\w+)?(?:<\|message\|>)?",
    ),
    # The same, from a server that leaves out control tokens.
    (r"(?-i:\A\s*(?:assistant)?analysis(?=[\w\"“]))", r"(?-i:assistantfinal)"),
)
"""What opens a thought, and what closes it."""
_MARKER = re.compile("|".join(f"({each})" for pair in _MARKERS for each in pair), re.IGNORECASE)
_LEFT_OPEN = re.compile(rf"({'|'.join(opens for opens, _ in _MARKERS)})\s*\Z", re.IGNORECASE)
# Granite's markers are ordinary words, so they count only where a reply starts with the first.
_IN_WORDS = re.compile(r"(?is)\A\s*here is my thought process:.*?(?:here is my response:|\Z)")
_END_OF_TURN = re.compile(
    r"<\|(?:return|end|im_end|eot_id|eot|endoftext)\|>|<turn\|>|<end_of_turn>"
)
"""Tokens that a server leaves in a reply if it does not know that they end the model's turn."""


def without_thinking(reply: str) -> str:
    """Return what a reply says outside its thoughts, up to the end of the model's turn.

    A thought that is never closed runs to the end. One that is never opened, because the chat
    template opened it, runs from the start.
    """
    reply = _IN_WORDS.sub("", reply)
    kept: list[str] = []
    start, thought = 0, None
    for marker in _MARKER.finditer(reply):
        kind, closes = divmod((marker.lastindex or 0) - 1, 2)
        if thought is None and not closes:
            kept.append(reply[start : marker.start()])
            thought = kind
        elif closes and thought in (None, kind):
            if thought is None:
                kept.clear()
            start, thought = marker.end(), None
    if thought is None:
        kept.append(reply[start:])
    return _END_OF_TURN.split("\n".join(filter(None, kept)))[0]


def open_thought(prompt: str) -> str:
    """Return the marker with which a prompt ends by opening a thought, or "" if it does not."""
    marker = _LEFT_OPEN.search(prompt)
    return marker[1] if marker else ""
