"""Measure how much worse a model gets when people write in their own dialect.

The names in `__all__` are the public interface. The modules behind them are private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dialectgap.analysis.results import Results, load
    from dialectgap.data.catalogue import read_benchmark
    from dialectgap.errors import DialectgapError, IncompleteError, InputError
    from dialectgap.evaluation.evaluate import evaluate
    from dialectgap.systems.model import Model
    from dialectgap.systems.prediction_file import Predictions

__all__ = [
    "DialectgapError",
    "IncompleteError",
    "InputError",
    "Model",
    "Predictions",
    "Results",
    "evaluate",
    "load",
    "read_benchmark",
]

# Each name is imported on first use, so that the command line starts without pandas and scipy.
_MODULES = {
    "DialectgapError": "errors",
    "IncompleteError": "errors",
    "InputError": "errors",
    "Model": "systems.model",
    "Predictions": "systems.prediction_file",
    "Results": "analysis.results",
    "evaluate": "evaluation.evaluate",
    "load": "analysis.results",
    "read_benchmark": "data.catalogue",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'dialectgap' has no attribute {name!r}")
        return getattr(import_module(f"dialectgap.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
