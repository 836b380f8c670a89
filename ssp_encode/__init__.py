"""Rank input encodings and windows for protein secondary-structure prediction, without training.

The public surface is the names in ``__all__`` here and in ``association``, ``encoders``, ``evaluation`` and
``metrics``. Every other module is internal.
"""

from typing import TYPE_CHECKING

from ssp_encode.support.errors import DataError, ParseError, ProgramError, SspEncodeError, UsageError
from ssp_encode.support.exports import lazy
from ssp_encode.support.version import VERSION

if TYPE_CHECKING:
    from ssp_encode.dataset.chain import Chain, Prediction
    from ssp_encode.dataset.dataset import Dataset
    from ssp_encode.evaluation.scoring import score
    from ssp_encode.experiments.comparing import compare
    from ssp_encode.experiments.validating import validate
    from ssp_encode.formats.table import Table, read_table
    from ssp_encode.loading.load import load
    from ssp_encode.predictors.restoring import load_model
    from ssp_encode.predictors.training import train
    from ssp_encode.programs.language_models import embed
    from ssp_encode.programs.mmseqs import split
    from ssp_encode.programs.psiblast import profile
    from ssp_encode.ranking.grid import rank
    from ssp_encode.store.writer import save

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
        "Table": ".formats.table",
        "compare": ".experiments.comparing",
        "embed": ".programs.language_models",
        "load": ".loading.load",
        "load_model": ".predictors.restoring",
        "profile": ".programs.psiblast",
        "rank": ".ranking.grid",
        "read_table": ".formats.table",
        "save": ".store.writer",
        "score": ".evaluation.scoring",
        "split": ".programs.mmseqs",
        "train": ".predictors.training",
        "validate": ".experiments.validating",
    },
)
