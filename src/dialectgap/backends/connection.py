"""The connection to an OpenAI-compatible server: its address, its key, and retries."""

import os
import random
import re
import time
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import parse_qsl, quote, unquote

from dialectgap.backends.decoding import Reply
from dialectgap.backends.options import Backend
from dialectgap.backends.responses import Failure, Kind, read_response
from dialectgap.errors import InputError, require
from dialectgap.storage.address import (
    HIDDEN,
    may_be_secret,
    public_address,
    secrets_in_host_and_path,
    split_url,
)
from dialectgap.storage.files import digest

_OPENAI = ("https", "api.openai.com")
_LONGEST_RETRY_AFTER = 120
# The first wait and the longest, in seconds. Most rate limits count by the minute, and five
# doubling waits from 2 s outlast one.
_BACK_OFF, _BACK_OFF_WHEN_LIMITED = (0.5, 8), (2, 60)

_NO_WORD = 16
"""A shorter secret is not masked in a reply, since a key such as `none` may also be an answer."""


class Connection:
    """The server that has `model`, at `options.base_url`. Raises InputError for a malformed URL."""

    def __init__(self, model: str, options: Backend, timeout: float, retries: int) -> None:
        self._model, self._timeout, self._retries = model, timeout, retries
        self._url = split_url(options.base_url or "")
        self._variable = variable = options.api_key_env
        if variable and variable not in os.environ and not re.fullmatch(r"[A-Z0-9_]+", variable):
            # The value is neither shown nor stored, since it may be the key itself.
            raise InputError(
                "--api-key-env takes the name of an environment variable that is set, not a key."
            )
        if variable and self._url.password:
            raise InputError("--base-url has a password, which would replace the key. Use one.")
        self.address = public_address(options.base_url or "", model)
        self.query = digest(self._url.query) if self._url.query else None
        """A hash of the URL's query, which may choose a deployment and may be a secret."""
        self._openai: Any = None

    def open(self) -> None:
        """Get ready to post, without a request. Raises InputError if the key is missing."""
        if self._openai:
            return
        if HIDDEN in self._url.netloc.rpartition("@")[2] + self._url.path:
            raise InputError(
                f"{self.address} is a stored address, in which a part that may be a secret is "
                "hidden. Pass the whole URL with --base-url."
            )
        require("openai", "--base-url")
        import openai

        key = self._key() or "none"
        self._openai = openai.OpenAI(
            base_url=self._url._replace(query="", fragment="").geturl(),
            api_key=key,
            timeout=self._timeout,
            # Its own retries give up within 16 s, and miss an error in a response with status 200.
            max_retries=0,
            default_query=dict(parse_qsl(self._url.query)),
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        if not self._is_openai():
            # The library adds these from the environment, where they are meant for OpenAI.
            custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
            names = [line.partition(":")[0].strip() for line in custom]
            names += ["OpenAI-Organization", "OpenAI-Project"]
            omitted: dict[str, Any] = {
                n: openai.omit for n in names if n.lower() != "authorization"
            }
            self._openai = self._openai.copy(
                default_headers=omitted | {"Authorization": f"Bearer {key}"}
            )

    def post(self, body: Mapping[str, object]) -> Reply | Failure:
        """Return the outcome of a request, after retries. It holds no secret."""
        tried = 0
        while True:
            outcome, headers = self._post_once(body)
            if isinstance(outcome, Reply):
                return replace(outcome, text=self.without_secrets(outcome.text, _NO_WORD))
            wait = _wait(outcome, headers, tried)
            if wait is None or tried == self._retries:
                return replace(outcome, message=self.without_secrets(outcome.message))
            time.sleep(wait)
            tried += 1

    def without_secrets(self, text: str, shortest: int = 1) -> str:
        """Return a server's text with the credentials masked, since some servers echo them."""
        url = self._url
        password = unquote(url.password or "")
        login = f"{unquote(url.username or '')}:{password}"
        basic = password and b64encode(login.encode()).decode()
        query = [value for _, value in parse_qsl(url.query) if may_be_secret(value, self._model)]
        elsewhere = map(unquote, secrets_in_host_and_path(url, self._model))
        secrets = filter(None, [self._key(), basic, password, *query, *elsewhere])
        for secret in (each for each in secrets if len(each) >= shortest):
            text = text.replace(secret, HIDDEN).replace(quote(secret, safe=""), HIDDEN)
        return text

    def _post_once(self, body: Mapping[str, object]) -> tuple[Reply | Failure, Mapping[str, str]]:
        import openai

        chat = "messages" in body
        route = "/chat/completions" if chat else "/completions"
        try:
            content = self._openai.post(route, body=body, cast_to=bytes)
            return read_response(200, content, chat=chat), {}
        except openai.APIStatusError as error:
            return read_response(error.status_code, error.response.content), error.response.headers
        except openai.APITimeoutError:
            return Failure(Kind.UNAVAILABLE, f"no reply in {self._timeout:g} s"), {}
        except openai.APIConnectionError:
            return Failure(Kind.UNAVAILABLE, "no connection; is the server running?"), {}

    def _is_openai(self) -> bool:
        return (self._url.scheme, self._url.hostname) == _OPENAI

    def _key(self) -> str | None:
        variable = self._variable or ("OPENAI_API_KEY" if self._is_openai() else None)
        if variable is None:
            return None
        key = os.environ.get(variable, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise InputError(f"The environment variable {variable} holds no API key. Set it.")
        return key


def _wait(failure: Failure, headers: Mapping[str, str], tried: int) -> float | None:
    """Return the seconds until the next try, or None if there should be none."""
    if not failure.may_pass:
        return None
    if (asked := _retry_after(headers)) > 0:
        return asked if asked <= _LONGEST_RETRY_AFTER else None
    first, longest = _BACK_OFF_WHEN_LIMITED if failure.status == 429 else _BACK_OFF
    # The jitter keeps concurrent requests from all coming back at once.
    return min(first * (1 << min(tried, 8)), longest) * random.uniform(1, 1.25)


def _retry_after(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0
