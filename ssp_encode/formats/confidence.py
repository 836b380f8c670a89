"""Predicted structures, which hold their confidence, the pLDDT, in place of B-factors."""

import re
from collections.abc import Sequence

import numpy as np

from ssp_encode.dataset.record import mask_text
from ssp_encode.formats.polymers import Polymer
from ssp_encode.formats.source import Source

_EXPERIMENT = re.compile(rb"^(?:EXPDTA|_exptl\.method)\s+['\"]?(?!THEORETICAL)[A-Z]", re.MULTILINE)
_PREDICTOR = re.compile(
    rb"ALPHAFOLD|ESMFOLD|COLABFOLD|PLDDT|^PARENT |^_MA_(?:QA_METRIC|MODEL_LIST)", re.MULTILINE
)
_PREDICTORS_FILE = re.compile(r"relaxed_(?:rank|model)_|^ranked_\d|^AF-.*-model_v|plddt", re.IGNORECASE)


def confidence_masks(
    source: Source, polymers: Sequence[Polymer], least: float | None
) -> tuple[dict[Polymer, bytes], tuple[str, ...]]:
    """Return a mask of each chain's confident residues, if those are asked for, and any warning."""
    if _EXPERIMENT.search(source.head):
        return {}, () if least is None else ("from experiments, to which --min-plddt does not apply",)
    values = {
        polymer: np.array(
            [one.atoms["CA"].b_iso if "CA" in one.atoms else np.nan for one in polymer.residues]
        )
        for polymer in polymers
    }
    every_value = np.concatenate(list(values.values()))
    highest = np.nanmax(every_value)
    could_be_confidence = np.nanmin(every_value) >= 0 and 0 < highest <= 100
    if least is None:
        if not (could_be_confidence and _seems_predicted(source, polymers)):
            return {}, ()
        return {}, ("from predicted structures, read whatever their confidence; see --min-plddt",)
    if not could_be_confidence:
        raise source.error(None, "--min-plddt was given, but the B-factors are no pLDDT from 0 to 100")
    scale = 100 if highest <= 1 else 1
    return {polymer: mask_text((scale * plddt).round(3) >= least) for polymer, plddt in values.items()}, ()


def _seems_predicted(source: Source, polymers: Sequence[Polymer]) -> bool:
    """Where nothing says so, go by values that differ between residues and never within one."""
    if _PREDICTOR.search(source.head.upper()) or _PREDICTORS_FILE.search(source.path.name):
        return True
    by_residue = {
        frozenset(atom.b_iso for atom in residue.atoms.values())
        for polymer in polymers
        for residue in polymer.residues
        if residue.is_complete
    }
    return len(by_residue) > 2 and all(len(values) == 1 for values in by_residue)
