"""Functions and objects that answer many items in one call, such as a scikit-learn pipeline."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Protocol, cast, runtime_checkable

from dialectgap.errors import InputError, counted

_ESTIMATOR_BATCH = 1024


@dataclass(frozen=True)
class Batched:
    """Marks a function that takes a list for each argument, and returns a list of answers.

    It is given at most `size` items at a time. If it returns a row of probabilities for each item,
    `labels` names their columns. Raises InputError for a size below 1.
    """

    function: "Callable[..., Any] | Estimator"
    _: KW_ONLY
    size: int = 64
    labels: Sequence[object] | None = None

    def __post_init__(self) -> None:
        if self.size < 1:
            raise InputError(f"A batch has at least 1 item, not {self.size}.")


@runtime_checkable
class Estimator(Protocol):
    """An object in the manner of scikit-learn. It may also have `predict_proba` and `classes_`."""

    def predict(self, texts: Any, /) -> Any:
        """Return an answer for each text."""


class Decided(NamedTuple):
    """An answer with probabilities. It need not be the likeliest: a threshold may choose it."""

    answer: object
    probabilities: Mapping[object, float]


def estimator_in(system: object) -> Estimator | None:
    """Return the estimator that a user means, also by its method `predict` or `predict_proba`."""
    if not callable(system):
        return system if isinstance(system, Estimator) else None
    owner = getattr(system, "__self__", None)
    is_method = getattr(system, "__name__", "") in ("predict", "predict_proba")
    # The `predict` of a user's own class takes one item, like any other function.
    is_sklearn = hasattr(owner, "__sklearn_tags__") or hasattr(owner, "_estimator_type")
    return owner if is_method and is_sklearn and isinstance(owner, Estimator) else None


def in_batches(estimator: Estimator, names: Sequence[str]) -> Batched:
    """Return an estimator as a function. Several texts reach it as a DataFrame with `names`."""

    def answers(*columns: list[object]) -> Iterable[object]:
        import pandas as pd

        items = pd.DataFrame(dict(zip(names, columns, strict=True))) if columns[1:] else columns[0]
        chosen: Iterable[object] = estimator.predict(items)
        probabilities = getattr(estimator, "predict_proba", None)
        if probabilities is None or (classes := getattr(estimator, "classes_", None)) is None:
            return chosen
        rows = (dict(zip(classes, row, strict=True)) for row in probabilities(items))
        return [Decided(*both) for both in zip(chosen, rows, strict=True)]

    return Batched(answers, size=_ESTIMATOR_BATCH)


def answers_in(
    returned: Any, items: int, batched: Batched, name: str, *, lists: bool = False
) -> list[object]:
    """Return an answer for each item of a batch. Raises InputError if the counts do not fit.

    With `lists`, an answer is a list, so that a row holds no probabilities.
    """
    if hasattr(returned, "columns"):  # A DataFrame of probabilities, with a column for each label.
        returned = returned.to_dict("records")
    elif hasattr(returned, "tolist"):  # An array, a tensor or a Series.
        returned = returned.tolist()
    is_list = isinstance(returned, Iterable) and not isinstance(returned, str | Mapping)
    answers = list(returned) if is_list else [returned]
    if len(answers) != items or not is_list:
        what = counted(len(answers), "answer") if is_list else f"a {type(returned).__name__}"
        raise InputError(
            f"{name} returned {what} for a batch of {items:,}. Return a list with one answer for "
            "each item, in their order."
        )
    labels = batched.labels
    for n, row in enumerate(() if lists else answers):
        if isinstance(row, Sized) and not isinstance(row, str | Mapping | Decided):
            if labels is None or len(row) != len(labels):
                raise InputError(
                    f"{name} returned {counted(len(row), 'value')} for one item. If they are "
                    "probabilities, name their labels in order: Batched(function, labels=[…])."
                )
            answers[n] = dict(zip(labels, cast(Iterable[float], row), strict=True))
    return answers
