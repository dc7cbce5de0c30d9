"""A model and the way to ask it, as users describe them."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, get_args

from dialectgap.errors import InputError

DEFAULT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
_DAY = 86_400

Answer = Literal["score", "generate"]
Dtype = Literal["float32", "bfloat16", "float16"]


@dataclass(frozen=True)
class Model:
    """A Hugging Face model by name or folder, or a model behind an OpenAI-compatible server.

    Each option is the `evaluate` flag of the same name; None leaves the choice to the model or
    its prompt. Raises InputError for a value out of range.
    """

    name: str = DEFAULT_MODEL
    _: KW_ONLY
    revision: str | None = None
    labels: tuple[str, ...] | None = None
    max_length: int | None = None
    allow_pickle: bool = False

    prompt: str | None = None
    answer: Answer | None = None
    chat_template: bool | None = None
    max_new_tokens: int | None = None
    temperature: float | None = None
    seed: int | None = None

    base_url: str | None = None
    api_key_env: str | None = None
    concurrency: int = 8
    timeout: float = 120
    retries: int = 5

    device: str | None = None
    device_map: str | None = None
    dtype: Dtype | None = None
    batch_size: int | None = None

    def __post_init__(self) -> None:
        lowest = {"max_length": 8, "max_new_tokens": 1, "temperature": 0, "concurrency": 1}
        lowest |= {"retries": 0, "batch_size": 1}
        for option, least in lowest.items():
            value = getattr(self, option)
            if value is not None and not value >= least:
                raise InputError(f"{flag(option)} must be at least {least}, not {value}.")
        if not 0 < self.timeout <= _DAY:
            raise InputError(f"--timeout must be above 0 and at most {_DAY}, not {self.timeout}.")
        for option, choices in (("answer", get_args(Answer)), ("dtype", get_args(Dtype))):
            if (value := getattr(self, option)) not in (None, *choices):
                raise InputError(f'{flag(option)} "{value}" is not one of {", ".join(choices)}.')

    def refuse(self, *options: str, because: str) -> None:
        """Raise InputError if one of these options is set: it would be ignored in silence."""
        unset = Model()
        for option in options:
            if getattr(self, option) != getattr(unset, option):
                raise InputError(f"{flag(option)} does not apply: {because}.")


def flag(option: str) -> str:
    """Return the command line's name for an option of `Model`."""
    return "--model-labels" if option == "labels" else "--" + option.replace("_", "-")
