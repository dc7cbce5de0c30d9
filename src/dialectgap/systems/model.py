"""A model and the way to ask it, as users describe them."""

from dataclasses import KW_ONLY
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from pydantic.dataclasses import dataclass

from dialectgap.backends.options import RETRIES, TIMEOUT_SECONDS, Backend, Dtype
from dialectgap.options import CONFIG, Flag, NameOrPath, with_plain_errors

DEFAULT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
SERVER_OPTIONS = ("api_key_env", "concurrency", "timeout", "retries", "request_options")
PROMPT_OPTIONS = ("prompt", "answer", "chat_template", "max_new_tokens", "temperature", "seed")

AnswerMode = Literal["score", "generate", "json"]


@with_plain_errors
@dataclass(frozen=True, config=CONFIG)
class Model(Backend):
    """A Hugging Face model by name or folder, or a model behind an OpenAI-compatible server.

    Each option is the `evaluate` flag of the same name; None leaves the choice to the model or
    its prompt. Raises InputError for a value out of range.
    """

    name: Annotated[NameOrPath, Flag("NAME_OR_FOLDER", "The model.", "--model")] = DEFAULT_MODEL
    _: KW_ONLY
    labels: Annotated[
        tuple[str, ...] | None,
        BeforeValidator(lambda names: names.split(",") if isinstance(names, str) else names),
        Flag("A,B,C", "What a classifier's outputs mean, in its order.", "--model-labels", str),
    ] = None
    zero_shot: Annotated[
        bool, Flag(None, "Let an NLI model do a label or choice task, through hypotheses.")
    ] = False
    hypothesis: Annotated[
        str | None,
        Flag("TEMPLATE", 'For --zero-shot: the hypothesis, such as "This is about {label}."'),
    ] = None
    candidates: Annotated[
        NameOrPath | None,
        Flag("FILE", "For an embedding model: a table of ids and texts to choose from.", type=str),
    ] = None
    max_length: Annotated[int | None, Field(ge=8), Flag("N", "Cut inputs to N tokens.")] = None
    prompt: Annotated[NameOrPath | None, Flag("NAME_OR_FILE", "An LLM's prompt.", type=str)] = None
    answer: Annotated[
        AnswerMode | None,
        Flag(None, "Score each label's answer, read a generated reply, or ask a server for JSON."),
    ] = None
    chat_template: Annotated[
        bool | None, Flag(None, "Override the prompt's use of the model's chat template.")
    ] = None
    max_new_tokens: Annotated[int | None, Field(ge=1), Flag("N", "The longest reply.")] = None
    temperature: Annotated[float | None, Field(ge=0), Flag("T", "0 is greedy decoding.")] = None
    seed: Annotated[int | None, Flag("N", "The seed for sampled replies.")] = None
    timeout: Annotated[
        float,
        Field(gt=0, le=86_400),
        Flag("SECONDS", "The wait for one request.", affects_answers=False),
    ] = TIMEOUT_SECONDS
    retries: Annotated[
        int, Field(ge=0), Flag("N", "Further tries of a failed request.", affects_answers=False)
    ] = RETRIES
    device_map: Annotated[
        str | dict[str, Any] | None,
        Flag("auto", "Spread a model over several GPUs.", type=str, affects_answers=False),
    ] = None
    dtype: Annotated[Dtype | None, Flag(None, "The precision. [default: by device]")] = None
    batch_size: Annotated[
        int | None,
        Field(ge=1),
        Flag("N", "The most items in a batch. [default: by device]", affects_answers=False),
    ] = None
