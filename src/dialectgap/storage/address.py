"""A server's URL as it is stored and printed: without anything that may be a secret."""

import re
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit

from dialectgap.errors import InputError
from dialectgap.storage.files import digest

_SHORTEST_SECRET = 6
HIDDEN = "***"
# Any other part of a path may be a token, so it is hidden.
_ORDINARY_IN_A_PATH = re.compile(
    r"(v\d+(alpha|beta)\d*|openai|inference|deployments|engines|models|compatible-mode|compat|"
    r"serving-endpoints|endpoints|gateway|ollama|litellm)",
    re.IGNORECASE,
)
_TOKEN_IN_A_HOST = re.compile(r"\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12,}", re.IGNORECASE)


def public_address(base_url: str, model: str = "") -> str:
    """Return a server's URL as it is stored and printed. Raises InputError for a malformed one.

    It has no login and no query. Each part of the host or the path that may be a secret is
    replaced by a hash, so that two servers still differ. The `model`'s name is no secret.
    """
    url = split_url(base_url)
    address = f"{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"
    for secret in secrets_in_host_and_path(url, model):
        address = address.replace(secret, f"{HIDDEN}{digest(secret)[:8]}")
    return f"{url.scheme}://{address}"


def split_url(base_url: str) -> SplitResult:
    """Return a URL's parts. Raises InputError unless it is an http or https URL."""
    with suppress(ValueError):
        url = urlsplit(base_url.strip())
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url
    # The value is not shown, since it may hold a password.
    raise InputError("--base-url is not an http or https URL, such as http://localhost:8000/v1.")


def secrets_in_host_and_path(url: SplitResult, model: str) -> list[str]:
    """Return the parts that may be secrets, the longest first, since one may contain another."""
    parts = [part for part in url.path.split("/") if not _ORDINARY_IN_A_PATH.fullmatch(part)]
    parts += _TOKEN_IN_A_HOST.findall(url.netloc.rpartition("@")[2])
    return sorted((part for part in parts if may_be_secret(part, model)), key=len, reverse=True)


def may_be_secret(part: str, model: str) -> bool:
    """Tell whether a part of a URL is long enough for a secret, and is not the model's name."""
    return len(part) >= _SHORTEST_SECRET and part not in model and not part.startswith(HIDDEN)
