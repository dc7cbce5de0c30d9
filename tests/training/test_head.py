import pytest
import torch
from safetensors.torch import load_file, save_file

from dialectgap.backends.checkpoint import find_checkpoint
from dialectgap.errors import InputError
from dialectgap.tasks.label import NLI
from dialectgap.training.from_labels import load_classifier

pytestmark = pytest.mark.slow


def load(folder):
    return load_classifier(find_checkpoint(str(folder)), NLI, allow_pickle=False)


def test_a_head_with_the_tasks_labels_is_kept_in_its_own_order(make_encoder, tmp_path):
    folder = make_encoder(tmp_path / "m", labels=("CONTRADICTION", "Entailment", "neutral"))
    model = load(folder)
    assert model.config.id2label == {0: "contradiction", 1: "entailment", 2: "neutral"}
    stored = load_file(folder / "model.safetensors")
    assert torch.equal(model.classifier.weight, stored["classifier.weight"])


@pytest.mark.parametrize("labels", [("0", "1", "2"), ("yes", "no"), ("bad", "neutral", "good")])
def test_a_head_for_other_labels_is_replaced_and_the_encoder_kept(make_encoder, tmp_path, labels):
    folder = make_encoder(tmp_path / "m", labels=labels)
    model, stored = load(folder), load_file(folder / "model.safetensors")
    assert model.config.id2label == {0: "entailment", 1: "neutral", 2: "contradiction"}
    assert model.classifier.out_features == 3
    assert not torch.equal(model.classifier.weight[0], stored["classifier.weight"][0])
    assert torch.equal(model.bert.pooler.dense.weight, stored["bert.pooler.dense.weight"])


def test_an_encoder_that_lacks_weights_is_refused(make_encoder, tmp_path):
    file = make_encoder(tmp_path / "m") / "model.safetensors"
    save_file({k: v.clone() for k, v in load_file(file).items() if "query" not in k}, file)
    with pytest.raises(InputError, match=r"no weights for .*query"):
        load(file.parent)
