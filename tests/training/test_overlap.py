import csv
import logging
from pathlib import Path

import pytest

from dialectgap.data.catalogue.entries import BuiltIn
from dialectgap.errors import InputError
from dialectgap.training.corpus import read_corpus
from dialectgap.training.options import Training
from dialectgap.training.overlap import find_overlap


def overlap(data, **more):
    options = Training(model="m", data=str(data), **more)
    return find_overlap(read_corpus(options), options)


@pytest.mark.slow
def test_premises_of_the_release_are_found_in_dialect_and_in_english(
    release, write_table, nli_rows
):
    def first_premise(file):
        with (release / "data" / file).open(encoding="utf-8") as lines:
            return next(csv.DictReader(lines, delimiter="\t"))["premise"]

    files = ("eu/xnli-eu-var.tsv", "translations/xnli-eu2en-var.tsv")
    leaked = [(first_premise(file).upper(), "other", "neutral") for file in files]
    warnings = overlap(write_table("t.tsv", *nli_rows(10), *leaked))
    assert warnings[0].startswith("xnlivar-eu has the premise of 2 training or development rows")
    assert not any(warning.startswith("xnli-") for warning in warnings)


def test_without_the_release_nothing_is_downloaded_and_a_note_says_so(data, caplog):
    caplog.set_level(logging.INFO, "dialectgap")
    assert overlap(data) == []
    assert "xnlivar-eu, xnlivar-es, xnli-eu, xnli-es was not checked" in caplog.text
    assert not Path("cache").exists()


def test_a_users_test_set_is_checked_when_named(data, write_table, nli_rows):
    test = write_table("mine.tsv", *nli_rows(2), *nli_rows(5, seed=1)[1:])
    (warning,) = overlap(data, benchmarks=[str(test)])
    assert warning.startswith("mine has the premise of 6 training or development rows")


def test_a_test_set_may_not_choose_the_checkpoint(data, write_table, nli_rows):
    test = str(write_table("mine.tsv", *nli_rows(5, seed=1)))
    with pytest.raises(InputError, match="mostly items of the test set mine"):
        overlap(data, dev=test, benchmarks=[test])


def test_a_dev_file_that_repeats_training_premises_gets_a_warning(data, write_table, nli_rows):
    (warning,) = overlap(data, dev=str(write_table("dev.tsv", *nli_rows(1))))
    assert "the premise of 3 development rows" in warning


def test_only_built_in_sets_that_fit_the_corpus_are_read(catalogue, data, monkeypatch):
    monkeypatch.setattr(BuiltIn, "read", lambda entry: pytest.fail(f"{entry.name} was read."))
    assert overlap(data) == []


@pytest.mark.slow
def test_a_built_in_dev_split_may_be_learned_from_and_its_test_split_may_not(catalogue):
    warnings = overlap("xsid-it:dev")
    assert any(warning.startswith("xsid-it has the text of 70 ") for warning in warnings)
    with pytest.raises(InputError, match="xsid-it is a test set"):
        overlap("xsid-it")
