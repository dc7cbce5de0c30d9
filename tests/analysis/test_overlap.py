import pytest

import dialectgap
from dialectgap.data.catalogue import load_benchmark
from dialectgap.storage.files import digest


@pytest.mark.slow
def test_overlap_gets_no_credit_for_a_gap_that_goes_with_a_label(release):
    benchmark = load_benchmark("xnlivar-eu")
    gold = {example.texts: example.label for example in benchmark.examples()}
    rewritten = set(gold) - {example.texts for example in benchmark.standard}

    def system(*texts):
        broken = texts in rewritten and gold[texts] == "contradiction" and digest(texts) < "c"
        return "neutral" if broken else gold[texts]

    parts = dialectgap.evaluate(benchmark, system).analyses()["overlap_test"].set_index("part")
    explained = parts.loc["Goes with the change in overlap"]
    assert parts.loc["The whole gap"].low > 15
    assert explained.low < 0 < explained.high
