import hashlib
import json

import pytest

from dialectgap.storage.files import digest

LONG = [[f"é{n}", None, {"b": 1.5, "a": (n,)}] for n in range(2500)]


@pytest.mark.parametrize("value", [[], [[]], [1, [2, ("3",)]], LONG, LONG[:2000], [LONG, [], LONG]])
def test_a_digest_is_that_of_the_whole_json_text(value):
    assert digest(value) == hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
