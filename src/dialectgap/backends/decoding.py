"""The settings for generating a reply, and the reply that comes back."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from dialectgap.storage.files import digest

Conversation = tuple[str, ...]
"""A prompt and then, in turn, each of the model's replies and the question that follows it."""


@dataclass(frozen=True)
class Decoding:
    """The settings that decide a generated reply. Temperature 0 takes the likeliest token."""

    max_new_tokens: int | None
    """None sets no limit, which leaves it to the server."""
    temperature: float = 0.0
    seed: int = 0
    schema: Mapping[str, Any] | None = None
    """A JSON schema that the reply must fit. Only a server's chat route takes one."""

    @property
    def identity(self) -> dict[str, Any]:
        """The settings as a part of a system's identity, without those that are None."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def seed_for(self, text: str) -> int:
        """Return this prompt's own seed, so that its reply depends on no batch or order."""
        return int(digest([self.seed, text]), 16) % 2**31


@dataclass(frozen=True)
class Reply:
    """What a model wrote, which may be empty."""

    text: str
    out_of_tokens: bool = False
    tokens: tuple[int, int] | None = None
    """The prompt's and the reply's tokens, if a server counted them."""
    refused: str | None = None
    """Why the server will never answer this prompt, in which case the text is empty."""
    served_model: str | None = None
    """The model that answered, if a server named it."""
    left_out: str | None = None
    """The parameters that the request lacked because the server rejects them, joined by commas."""
