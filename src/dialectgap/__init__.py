"""Measure how much worse a model gets when people write in their own dialect.

The names in `__all__` are the public interface. The modules behind them are private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dialectgap.analysis.compare import compare
    from dialectgap.analysis.results import Results, load
    from dialectgap.data.catalogue import read_benchmark
    from dialectgap.errors import DialectgapError, IncompleteError, InputError
    from dialectgap.evaluation.evaluate import evaluate
    from dialectgap.evaluation.explain import explain
    from dialectgap.evaluation.translate_file import translate_file
    from dialectgap.report.report import write_report
    from dialectgap.rewriters.translators.options import Translate
    from dialectgap.study.running import run_study
    from dialectgap.systems.model import Model
    from dialectgap.systems.prediction_file import Predictions
    from dialectgap.training.finetune import train
    from dialectgap.training.options import Training

__all__ = [
    "DialectgapError",
    "IncompleteError",
    "InputError",
    "Model",
    "Predictions",
    "Results",
    "Training",
    "Translate",
    "compare",
    "evaluate",
    "explain",
    "load",
    "read_benchmark",
    "run_study",
    "train",
    "translate_file",
    "write_report",
]

# Each name is imported on first use, so that the command line starts without pandas and scipy.
_MODULES = {
    "DialectgapError": "errors",
    "IncompleteError": "errors",
    "InputError": "errors",
    "Model": "systems.model",
    "Predictions": "systems.prediction_file",
    "Results": "analysis.results",
    "Training": "training.options",
    "Translate": "rewriters.translators.options",
    "compare": "analysis.compare",
    "evaluate": "evaluation.evaluate",
    "explain": "evaluation.explain",
    "load": "analysis.results",
    "read_benchmark": "data.catalogue",
    "run_study": "study.running",
    "train": "training.finetune",
    "translate_file": "evaluation.translate_file",
    "write_report": "report.report",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'dialectgap' has no attribute {name!r}")
        return getattr(import_module(f"dialectgap.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
