"""The settings for generating a reply, and the reply that comes back."""

from dataclasses import dataclass

from dialectgap.storage.hashing import digest


@dataclass(frozen=True)
class Decoding:
    """The settings that decide a generated reply. Temperature 0 takes the likeliest token."""

    max_new_tokens: int
    temperature: float = 0.0
    seed: int = 0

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
