"""What to train, and how."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from dialectgap.backends.options import AllowPickle, Dtype, Revision
from dialectgap.options import Flag, NameOrPath, Options, with_plain_errors
from dialectgap.storage.toml import TomlTable

Strategy = Literal["model-transfer", "translate-train", "in-language"]
_Name = Annotated[NameOrPath, Field(min_length=1)]
_Count = Annotated[int, Field(ge=1)]


def _one_or_several(given: object) -> object:
    """Return a list of one name as that name, as the keys of a study's jobs have it."""
    if not isinstance(given, list | tuple):
        return given
    if not given:
        raise ValueError("name at least one file")
    return given[0] if len(given) == 1 else given


@with_plain_errors
class Training(TomlTable, Options):
    """A fine-tuning. Each option is the `train` flag of the same name; defaults are the paper's.

    Raises InputError for an unknown option or a value out of range.
    """

    model: Annotated[_Name, Flag("NAME_OR_FOLDER", "The encoder to start from.")]
    revision: Revision = None
    allow_pickle: AllowPickle = False

    data: Annotated[
        _Name | tuple[_Name, ...],
        BeforeValidator(_one_or_several),
        Flag(
            "FILE_OR_NAME",
            "A table, a benchmark file, NAME:train, or mnli-en, mnli-es or mnli-eu. Repeatable.",
            type=list[str],
        ),
    ]
    side: Annotated[
        Literal["standard", "variant", "both"], Flag(None, "Which rows of a benchmark to use.")
    ] = "standard"
    dev: Annotated[
        _Name | None,
        Flag(
            "FILE_OR_NAME",
            "Rows that choose the best checkpoint. [default: part of --data]",
            type=str,
        ),
    ] = None
    encoding: Annotated[
        str | tuple[str, ...] | None,
        Flag("[FILE=]NAME", "The encoding of one table, or of all. Repeatable.", type=list[str]),
    ] = None
    max_rows: Annotated[
        int | None, Field(ge=2), Flag("N", "Train on a fixed random sample of N rows.")
    ] = None
    benchmarks: Annotated[
        tuple[NameOrPath, ...],
        Flag("FILE", "A test set to check for overlap. Repeatable.", "--benchmark", list[str]),
    ] = ()
    strategy: Annotated[Strategy | None, Flag(None, "Only recorded in the model card.")] = None

    epochs: Annotated[_Count, Flag("N", "Passes over the data.")] = 10
    learning_rate: Annotated[
        float, Field(gt=0, allow_inf_nan=False), Flag("RATE", "The peak; it falls linearly to 0.")
    ] = 1e-5
    warmup: Annotated[
        float, Field(ge=0, lt=1), Flag("SHARE", "The share of steps over which the rate rises.")
    ] = 0.0
    batch_size: Annotated[_Count, Flag("N", "Rows in a step, over all devices together.")] = 32
    max_length: Annotated[int, Field(ge=8), Flag("N", "Cut rows to N tokens.")] = 128
    seed: Annotated[
        int, Field(ge=0, lt=2**32), Flag("N", "For the new head, the order, dropout and noise.")
    ] = 23
    eval_every: Annotated[
        int | None,
        Field(ge=1),
        Flag("STEPS", "Evaluate and save this often. [default: 5,000, less in a short run]"),
    ] = None
    freeze_embeddings: Annotated[
        bool, Flag(None, "Leave the word embeddings alone: faster and smaller.")
    ] = False
    noise: Annotated[
        float, Field(ge=0, le=1), Flag("RATE", "The share of words to misspell in each epoch.")
    ] = 0.0

    device: Annotated[Literal["cpu"] | None, Flag(None, "Train on the CPU despite a GPU.")] = None
    dtype: Annotated[
        Dtype | None, Flag(None, "Mixed precision. [default: bfloat16 on a GPU that has it]")
    ] = None
    low_memory: Annotated[bool, Flag(None, "Recompute activations: slower, same result.")] = False

    @property
    def data_names(self) -> tuple[str, ...]:
        """Each distinct file or name in `data`."""
        return (self.data,) if isinstance(self.data, str) else tuple(dict.fromkeys(self.data))

    def settings(self) -> dict[str, object]:
        """Return the options that, with the model's and data's contents, identify a training."""
        places = {"model", "revision", "allow_pickle", "data", "dev", "encoding", "benchmarks"}
        same_weights = {"strategy", "device", "low_memory"}
        # Stored records and job keys do not name the default side.
        implied = {"side"} if self.side == "standard" else set()
        return self.model_dump(exclude=places | same_weights | implied, exclude_none=True)
