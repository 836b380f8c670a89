"""Finding which chains of one data set have a homologue in another."""

import numpy as np

from ssp_encode._util.arrays import Array, object_array
from ssp_encode._util.messages import some
from ssp_encode.dataset.dataset import Dataset
from ssp_encode.dataset.history import Resemblance
from ssp_encode.errors import DataError
from ssp_encode.programs.mmseqs import HomologySearch


def distinct_sequences(data: Dataset) -> tuple[list[str], Array]:
    """Return the distinct sequences, sorted so that the files' order is lost, and each chain's place."""
    if (bare := data.hashes == 0).any():
        raise DataError(
            f"homology needs sequences, and these chains have none: {some(data.chains.ids[bare])}"
        )
    sequences = object_array([chain.sequence for chain in data.each()])
    distinct, places = np.unique(sequences, return_inverse=True)
    return distinct.tolist(), places


def resemblances(data: Dataset, against: Dataset, search: HomologySearch) -> tuple[Resemblance, ...]:
    """List each chain's closest homologue in the other set, for the chains that have one."""
    queries, query_places = distinct_sequences(data)
    targets, target_places = distinct_sequences(against)
    target_ids = dict(sorted(zip(target_places.tolist(), against.ids, strict=True), reverse=True))
    closest = search.closest(queries, targets)
    return tuple(
        Resemblance(chain_id, target_ids[closest[query][0]], closest[query][1])
        for chain_id, query in zip(data.ids, query_places.tolist(), strict=True)
        if query in closest
    )
