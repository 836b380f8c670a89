"""Rank input encodings and windows for protein secondary-structure prediction, without training.

The public surface is the names in ``__all__`` here and in ``association``, ``encoders``, ``evaluation`` and
``metrics``. Every other module is internal.
"""

from typing import TYPE_CHECKING

from ssp_encode._util.exports import lazy
from ssp_encode._version import VERSION
from ssp_encode.errors import DataError, ParseError, ProgramError, SspEncodeError, UsageError

if TYPE_CHECKING:
    from ssp_encode.dataset.chain import Chain, Prediction
    from ssp_encode.dataset.dataset import Dataset
    from ssp_encode.evaluation.score import score
    from ssp_encode.loading.load import load
    from ssp_encode.predictors.load_model import load_model
    from ssp_encode.predictors.train import train
    from ssp_encode.programs.embed import embed
    from ssp_encode.programs.profile import profile
    from ssp_encode.programs.split import split
    from ssp_encode.ranking.rank import rank
    from ssp_encode.store.save import save
    from ssp_encode.tables.compare import compare
    from ssp_encode.tables.read_table import read_table
    from ssp_encode.tables.table import Table
    from ssp_encode.validation.validate import validate

__version__ = VERSION
__all__ = [
    "Chain",
    "DataError",
    "Dataset",
    "ParseError",
    "Prediction",
    "ProgramError",
    "SspEncodeError",
    "Table",
    "UsageError",
    "compare",
    "embed",
    "load",
    "load_model",
    "profile",
    "rank",
    "read_table",
    "save",
    "score",
    "split",
    "train",
    "validate",
]

__getattr__ = lazy(
    __name__,
    {
        "Chain": ".dataset.chain",
        "Dataset": ".dataset.dataset",
        "Prediction": ".dataset.chain",
        "Table": ".tables.table",
        "compare": ".tables.compare",
        "embed": ".programs.embed",
        "load": ".loading.load",
        "load_model": ".predictors.load_model",
        "profile": ".programs.profile",
        "rank": ".ranking.rank",
        "read_table": ".tables.read_table",
        "save": ".store.save",
        "score": ".evaluation.score",
        "split": ".programs.split",
        "train": ".predictors.train",
        "validate": ".validation.validate",
    },
)
