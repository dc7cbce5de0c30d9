"""What to train, and how."""

from typing import Literal

from pydantic import Field

from dialectgap.storage.toml import Section
from dialectgap.systems.model import Dtype

Strategy = Literal["model-transfer", "translate-train", "in-language"]


class Training(Section):
    """A fine-tuning. Each option is the `train` flag of the same name; defaults are the paper's.

    Raises pydantic's ValidationError for an unknown option or a value out of range.
    """

    model: str = Field(min_length=1)
    revision: str | None = None
    allow_pickle: bool = False

    data: str = Field(min_length=1)
    """A table, a benchmark file, or mnli-en, mnli-es or mnli-eu."""
    dev: str | None = Field(default=None, min_length=1)
    encoding: str | None = None
    max_rows: int | None = Field(default=None, ge=2)
    benchmarks: tuple[str, ...] = ()
    """Test sets to check for overlap, beside the built-in ones."""
    strategy: Strategy | None = None

    epochs: int = Field(default=10, ge=1)
    learning_rate: float = Field(default=1e-5, gt=0, allow_inf_nan=False)
    warmup: float = Field(default=0.0, ge=0, lt=1)
    batch_size: int = Field(default=32, ge=1)
    """Rows in one step, over all processes together."""
    max_length: int = Field(default=128, ge=8)
    seed: int = Field(default=23, ge=0, lt=2**32)
    eval_every: int | None = Field(default=None, ge=1)
    freeze_embeddings: bool = False
    noise: float = Field(default=0.0, ge=0, le=1)
    device: Literal["cpu"] | None = None
    dtype: Dtype | None = None
    low_memory: bool = False

    def settings(self) -> dict[str, object]:
        """Return the options that, with the model's and data's contents, identify a training."""
        places = {"model", "revision", "allow_pickle", "data", "dev", "encoding", "benchmarks"}
        return self.model_dump(
            exclude={*places, "strategy", "device", "low_memory"}, exclude_none=True
        )
