"""Turn a cell into what `evaluate` takes as its system."""

import sys

from dialectgap.study.jobs import Cell, ImportedFunction
from dialectgap.study.spec import PredictionsEntry
from dialectgap.systems.function import import_function
from dialectgap.systems.opening import SystemLike
from dialectgap.systems.prediction_file import Predictions


def system_of(cell: Cell) -> SystemLike:
    """Return a cell's system. Raises InputError if it is a function that cannot be imported."""
    system = cell.system
    if isinstance(system, PredictionsEntry):
        return Predictions(*system.files, **system.options)
    if isinstance(system, ImportedFunction):
        sys.path.insert(0, str(system.folder))
        return import_function(system.function)
    return system
