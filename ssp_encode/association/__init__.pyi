from .assorep import AssociationFusion as AssociationFusion
from .assorep import AssoRep as AssoRep
from .assorep import Powers as Powers
from .comparators import Cram as Cram
from .comparators import SelectByInformation as SelectByInformation
from .comparators import SelectByRegression as SelectByRegression
from .matrix import association_matrix as association_matrix
