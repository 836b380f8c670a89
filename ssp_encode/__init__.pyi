from .dataset.chain import Chain as Chain
from .dataset.chain import Prediction as Prediction
from .dataset.dataset import Dataset as Dataset
from .errors import DataError as DataError
from .errors import ParseError as ParseError
from .errors import ProgramError as ProgramError
from .errors import SspEncodeError as SspEncodeError
from .errors import UsageError as UsageError
from .evaluation.score import score as score
from .loading.load import load as load
from .predictors.load_model import load_model as load_model
from .predictors.train import train as train
from .preparation.embed import embed as embed
from .preparation.profile import profile as profile
from .preparation.save import save as save
from .preparation.split import split as split
from .ranking.rank import rank as rank
from .searching.search import search as search
from .tables.compare import compare as compare
from .tables.read_table import read_table as read_table
from .tables.table import Table as Table
from .validation.validate import validate as validate

__version__: str
