import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialectgap.errors import InputError
from dialectgap.rewriters.translators.apertium import _from_stream, _to_stream
from dialectgap.rewriters.translators.opening import open_translator
from dialectgap.rewriters.translators.options import Translate

pytestmark = pytest.mark.slow


@pytest.fixture
def apertium(need):
    listed = shutil.which("apertium") and subprocess.check_output(["apertium", "-l"], text=True)
    pairs = {"eu-en", "eng-spa", "spa-eng"} <= set((listed or "").split())
    need(pairs, "apt install apertium apertium-eu-en apertium-eng-spa")


def translate(texts, source, target):
    made = dict(open_translator(Translate("apertium", target=target)).translate(texts, source))
    return [made[position].text for position in range(len(texts))]


def by_its_own_script(text, mode):
    written = subprocess.check_output(["apertium", "-u", mode], input=text, text=True)
    return " ".join(written.split())


def test_each_text_of_a_batch_comes_out_as_it_does_alone(apertium):
    # As lines of one input, "the big" and "dog" would be read as one phrase.
    texts = ["the big", "dog", "POISON", "I know. Plan B's down, like, a lot", "zorblat runs"]
    assert translate(texts, "en", "es") == [by_its_own_script(text, "eng-spa") for text in texts]


def test_the_tagger_carries_nothing_over_from_an_earlier_text(apertium):
    # With Apertium 3.8.3 in null-flush mode, "nahiko" costs every later "dantza" its article.
    texts = ["Gaur nahiko bagenu.", "Mikel eta Ane dantza-pausuak ikasten."]
    assert translate(texts, "eu", "en")[1] == by_its_own_script(texts[1], "eu-en")


def test_the_characters_of_its_stream_format_stay_text(apertium):
    marks = "[ ] ^ $ / < > { } \\ @ # * ~ .[] $(x)"
    texts = [f"perro {marks}", "gato\0\n\tperro", "casa"]
    assert translate(texts, "es", "en") == [f"Dog {marks}", "Cat dog", "House"]


@given(st.text(st.sampled_from("ab .[]^$/<>{}\\@#*~ñ")))
def test_any_text_survives_the_stream_format(text):
    assert _from_stream(_to_stream(text)) == " ".join(text.split())


def test_a_missing_program_gives_the_install_command(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="apt install apertium apertium-eu-en"):
        open_translator(Translate("apertium")).version("eu")


def test_a_missing_pair_gives_the_install_command(apertium, monkeypatch, tmp_path):
    monkeypatch.setenv("APERTIUM_DATADIR", str(tmp_path))
    with pytest.raises(InputError, match=r"no pair from es to en.*apt install apertium-eng-spa"):
        open_translator(Translate("apertium")).version("es")


def test_no_package_is_promised_for_a_direction_that_it_lacks(apertium):
    with pytest.raises(InputError, match="only translate from Basque"):
        open_translator(Translate("apertium", target="eu")).version("en")


@pytest.fixture
def own_pair(apertium, monkeypatch, tmp_path):
    monkeypatch.setenv("APERTIUM_DATADIR", str(tmp_path))
    (tmp_path / "modes").mkdir()
    return tmp_path / "modes" / "eus-eng.mode"


def test_new_data_in_a_pair_changes_its_route(own_pair, tmp_path):
    own_pair.write_text(f"lt-proc '{tmp_path}/words.bin'")
    routes = set()
    for content in ("old", "new"):
        (tmp_path / "words.bin").write_text(content)
        routes.add(open_translator(Translate("apertium")).version("eu"))
    assert len(routes) == 2


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [("sed 1d", "did not keep the texts apart"), ("false", "failed"), ("absent", "cannot be run")],
)
def test_a_broken_pair_is_an_error_and_never_shifts_the_texts(own_pair, pipeline, message):
    own_pair.write_text(pipeline)
    with pytest.raises(InputError, match=message):
        translate(["bat", "bi"], "eu", "en")
