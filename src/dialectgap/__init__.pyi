# The public interface. __init__.py reads this list at run time.

from .adapting.adapt import adapt as adapt
from .adapting.simulate import simulate as simulate
from .data.catalogue import read_benchmark as read_benchmark
from .errors import DialectgapError as DialectgapError
from .errors import IncompleteError as IncompleteError
from .errors import InputError as InputError
from .evaluation.evaluate import evaluate as evaluate
from .evaluation.explain import explain as explain
from .evaluation.translate_file import translate_file as translate_file
from .importing.importer import import_logs as import_logs
from .report.comparison import compare as compare
from .report.leaderboard.leaderboard import Leaderboard as Leaderboard
from .report.leaderboard.leaderboard import leaderboard as leaderboard
from .report.report import write_report as write_report
from .report.results import Results as Results
from .report.results import load as load
from .rewriters.normaliser.normaliser import Normaliser as Normaliser
from .rewriters.translators.options import Translate as Translate
from .study.running import run_study as run_study
from .systems.batched import Batched as Batched
from .systems.model import Model as Model
from .systems.prediction_file import Predictions as Predictions
from .training.finetune import train as train
from .training.options import Training as Training
