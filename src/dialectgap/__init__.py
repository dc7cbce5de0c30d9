"""Measure how much worse a model gets when people write in their own dialect.

The names in `__all__` are the public interface. The modules behind them are private.
"""

from lazy_loader import attach_stub

# __init__.pyi lists the names. Each is imported on first use, so that the command line starts
# without pandas and scipy.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
