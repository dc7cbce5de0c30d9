"""Repeating `adapt` into its folder loses nothing, and passes no old answer off as new."""

import re
from pathlib import Path

import pytest

import dialectgap
from dialectgap import IncompleteError, InputError, Model

pytestmark = pytest.mark.slow


@pytest.fixture
def adapt(language):
    """Learn from 40 pairs into `fix`. With a system, measure on 30 others."""
    pairs, test = language.tables("pairs", 40), language.tables("test", 30, skip=40)

    def run(system=None, **options):
        held_out = {"test": test.toml} if system and "folds" not in options else {}
        return dialectgap.adapt(pairs.toml, system, out="fix", **held_out, **options)

    return run


@pytest.fixture
def system(language):
    """The keyword rule. It lists what it is asked, and can be made wrong or made to stop."""

    def answer(text):
        if len(answer.asked) == answer.stop_at:
            raise KeyboardInterrupt
        answer.asked.append(text)
        return None if answer.broken else language.keywords(text)

    answer.asked, answer.stop_at, answer.broken = [], None, False
    return answer


def edit(name, old, new):
    file = Path("fix", name)
    file.write_text(edited := file.read_text().replace(old, new))
    return edited


def interrupt_after_the_first_run(adapt, system):
    """The fix is made to write a new word, so that the second run has questions of its own."""
    adapt()
    edit("words.tsv", "\ttalo\t", "\ttemi\t")
    system.stop_at = 60
    with pytest.raises(KeyboardInterrupt):
        adapt(system)
    system.asked, system.stop_at = [], None


def test_a_function_is_asked_each_text_once_and_again_on_each_call(adapt, system):
    assert adapt(system).after.variant_accuracy == 100
    assert len(system.asked) == len(set(system.asked)) == 60
    system.asked, system.broken = [], True
    assert (adapt(system, reuse=True).after.variant_accuracy, system.asked) == (100, [])
    again = adapt(system)
    assert (again.before.standard_accuracy, again.after.standard_accuracy) == (0, 0)
    assert len(list(Path("fix/set-aside").rglob("predictions.jsonl"))) == 2


def test_an_interrupted_call_resumes(adapt, system):
    interrupt_after_the_first_run(adapt, system)
    assert adapt(system).after.variant_accuracy == 100
    assert len(system.asked) < 60


@pytest.mark.parametrize("reuse", [False, True])
def test_before_and_after_never_come_from_different_functions(adapt, system, reuse):
    interrupt_after_the_first_run(adapt, system)
    system.broken = True
    found = adapt(system, reuse=reuse)
    assert (found.before.standard_accuracy, found.after.standard_accuracy) == (0, 0)


def test_before_and_after_never_come_from_different_served_models(adapt, server):
    adapt()
    edit("words.tsv", "\ttalo\t", "\ttemi\t")
    model = Model("m", base_url=server.url, retries=0)
    server.extra = {"model": "first"}
    server.respond = lambda prompt, body: "yes" if len(server.requests) <= 60 else (503, {})
    with pytest.raises(IncompleteError):
        adapt(model)
    server.extra, server.respond = {"model": "second"}, lambda prompt, body: "no"
    with pytest.raises(InputError, match=r"second.*first.*--fresh"):
        adapt(model)
    signatures = adapt(model, fresh=True).signatures
    assert all("served_model:second" in each for each in signatures.values())


def test_a_call_that_gets_no_answer_leaves_the_earlier_measurement(adapt, system, cli):
    adapt(system)
    system.stop_at = len(system.asked)
    with pytest.raises(KeyboardInterrupt):
        adapt(system)
    assert cli("report", "fix", "--quiet").code == 0


def test_corrections_are_kept_and_are_measured_only_on_a_test_set(adapt, system, caplog):
    assert adapt(system, folds=4).recommended
    corrected = edit("words.tsv", "\ttalo\t", "\ttanu\t")
    with pytest.raises(InputError, match="has changed since"):
        dialectgap.write_report("fix")
    found = adapt(system, folds=4)
    assert (found.gain, found.recommended, "--test" in caplog.text) == (None, False, True)
    assert "Recommended" not in Path("fix/README.md").read_text()
    assert adapt(system).after.variant_accuracy < 100
    assert Path("fix/words.tsv").read_text() == corrected


@pytest.mark.parametrize("has_list_of_hashes", [True, False])
def test_a_corrected_word_list_survives_without_its_model(adapt, has_list_of_hashes):
    adapt()
    corrected = edit("words.tsv", "talo", "talon")
    Path("fix/normaliser.json").unlink()
    if not has_list_of_hashes:
        Path("fix/.dialectgap-files").unlink()
    with pytest.raises(InputError, match=r"words\.tsv.*not replaced"):
        adapt()
    assert Path("fix/words.tsv").read_text() == corrected


def test_a_fix_that_does_not_load_is_reported(adapt):
    adapt()
    Path("fix/words.tsv").unlink()
    with pytest.raises(InputError, match=r"words\.tsv"):
        adapt()


def test_other_pairs_and_other_files_are_refused(adapt, language):
    adapt()
    with pytest.raises(InputError, match="learned from other text"):
        dialectgap.adapt(language.tables("more", 50).toml, out="fix")
    with pytest.raises(InputError, match="other files"):
        dialectgap.adapt("pairs.toml", out=".")


def test_the_card_keeps_its_licence_and_its_measurement(adapt, system):
    adapt(system, licence="CC BY 4.0 <b>")
    card = Path("fix/README.md").read_text()
    assert re.search(r"Recommended.*CC BY 4.0 \\<b\\>.*wordfreq", card, re.DOTALL)
    assert adapt().gain is None
    assert Path("fix/README.md").read_text() == card


@pytest.mark.parametrize("has_list_of_hashes", [True, False])
def test_an_edited_card_and_licence_are_never_lost(adapt, system, has_list_of_hashes):
    adapt(licence="Ours")
    card = edit("README.md", "A speaker", "Jo Okoro")
    licence = edit("licence.txt", "Ours", "Ask Jo first")
    if not has_list_of_hashes:
        Path("fix/.dialectgap-files").unlink()
    adapt(system, licence="CC0")
    assert Path("fix/README.md").read_text() == card
    assert re.search("Recommended.*CC0", Path("fix/README.new.md").read_text(), re.DOTALL)
    assert [file.read_text() for file in Path("fix/set-aside").rglob("licence.txt")] == [licence]
    Path("fix/README.md").unlink()
    adapt()
    assert [file.name for file in Path("fix").glob("README*")] == ["README.md"]
