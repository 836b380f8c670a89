"""An encoding of one's own, for the tutorial."""

from Bio.SeqUtils.ProtParamData import kd

from ssp_encode import Chain


def hydropathy(chain: Chain) -> list[list[float]]:
    """Each residue's hydropathy by Kyte and Doolittle (1982), and whether it is a proline or a glycine."""
    return [[kd.get(residue, 0), residue == "P", residue == "G"] for residue in chain.sequence or ""]
