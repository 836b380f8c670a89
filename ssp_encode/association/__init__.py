"""Association matrices, AssoRep and its comparators, for any table."""

from typing import TYPE_CHECKING

from ssp_encode._util.exports import lazy

if TYPE_CHECKING:
    from ssp_encode.association.assorep import AssociationFusion, AssoRep, Powers
    from ssp_encode.association.comparators import Cram, SelectByInformation, SelectByRegression
    from ssp_encode.association.matrix import association_matrix

__all__ = [
    "AssoRep",
    "AssociationFusion",
    "Cram",
    "Powers",
    "SelectByInformation",
    "SelectByRegression",
    "association_matrix",
]

__getattr__ = lazy(
    __name__,
    {
        **dict.fromkeys(["AssoRep", "AssociationFusion", "Powers"], ".assorep"),
        **dict.fromkeys(["Cram", "SelectByInformation", "SelectByRegression"], ".comparators"),
        "association_matrix": ".matrix",
    },
)
