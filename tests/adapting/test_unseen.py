import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import dialectgap
from dialectgap.evaluation.unseen import without_learned
from dialectgap.storage.model_folder import read_learned, save_learned, sentence_hash


def left(benchmark, *learned):
    rest = without_learned(benchmark, set(map(sentence_hash, learned)), "it")
    return [example.id for example in rest.standard], rest.learned


def test_an_item_goes_if_either_side_was_learned_in_any_spelling():
    texts = ["Is it raining?", "Play some jazz", "Wake me at six"]
    standard = pd.DataFrame({"id": [*"abc"], "text": texts, "label": [*"xyx"]})
    variant = standard.assign(text=["Is it rainin?", "Play sum jazz", "Wake us at six"])
    benchmark = dialectgap.read_benchmark(standard, variant)
    assert left(benchmark, "is it  RAINING", "Play sum jazz.") == (["c"], (2, 2))
    assert left(benchmark, "Wake me at seven") == (["a", "b", "c"], (0, 0))


def test_wording_that_unrelated_items_share_leaves_none_of_them_out():
    rows = [
        {"id": n, "context": f"Story number {n} is here", "question": "Which of these is true?"}
        | {"A": f"The first ending of {n}", "B": "Paris" if n else "Rome", "answer": "AB"[n % 2]}
        for n in range(6)
    ]
    benchmark = dialectgap.read_benchmark(pd.DataFrame(rows), task="choice")
    assert left(benchmark, "Which of these is true?", "Paris", "Rome")[1] == (0, 0)
    assert left(benchmark, "Story number 1 is here", "The first ending of 4")[0] == [*"0235"]


@given(st.lists(st.text()))
def test_stored_hashes_are_read_back(tmp_path, texts):
    hashes = set(map(sentence_hash, texts))
    save_learned(tmp_path, hashes)
    assert read_learned(tmp_path / "learned.hashes") == hashes


def test_the_hash_is_the_one_that_stored_folders_have():
    # printf 'grüssdich' | sha256sum
    assert sentence_hash("Grüß  dich!") == "ac79c5944f9d7e82"


def test_a_short_text_after_a_shared_instruction_gives_its_item_away():
    queries = ["Play jazz", "Stop", "Wake me", "Call Ann", "Snooze", "Go home"]
    table = {"id": [*"abcdef"], "source_id": [*"abcdef"], "label": [*"xyxyxy"]}
    table |= {"sentence1": "Name the intent", "sentence2": queries}
    benchmark = dialectgap.read_benchmark(pd.DataFrame(table))
    assert left(benchmark, "Name the intent", "Stop", "Wake me")[0] == [*"adef"]
