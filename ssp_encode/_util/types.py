"""Type aliases."""

import os
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Json: TypeAlias = dict[str, Any]
PathLike: TypeAlias = str | os.PathLike[str]
