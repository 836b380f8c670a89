"""One small clean file for each text format. All hold the chain SEQUENCE."""

import json

from helpers import ALPHABETICAL, pssm_text

SEQUENCE = "MKVLAWCDRY"
THREE = "CHHHCEEECC"
EIGHT = "CHHGTEEBSC"


def dssp_text(rows):
    """Rows are (number with insertion code, chain, residue, state), or "!" and "!*" for breaks."""
    text = "  #  RESIDUE AA STRUCTURE BP1 BP2  ACC     N-H-->O\n"
    for at, row in enumerate(rows, 1):
        if isinstance(row, str):
            text += f"{at:5d}        {row:<4}          0   0    0\n"
        else:
            number, chain, residue, state = row
            text += f"{at:5d}{number:>6}{chain} {residue}  {state}P> S+     0   0   12\n"
    return text


def hhm_text(sequence, length=None):
    """Each row gives half to its residue, and a quarter each to the next two in the file's order."""
    text = f"HHsearch 1.5\nNAME  one protein\nLENG  {length or len(sequence)} match states\n"
    text += f"SEQ\n>ss_pred\n{'C' * len(sequence)}\n>Consensus\n{'a' * len(sequence)}\n#\n"
    text += "NULL   " + "\t".join(["4322"] * 20) + "\nHMM    " + "\t".join(ALPHABETICAL) + "\n"
    text += (
        "       M->M\tM->I\tM->D\tI->M\tI->I\tD->M\tD->D\tNeff\tNeff_I\tNeff_D\n       "
        "0\t*\t*\t0\t*\t0\t*\t*\t*\t*\n"
    )
    for at, letter in enumerate(sequence, 1):
        row = ["*"] * 20
        for step, value in enumerate(["1000", "2000", "2000"]):
            row[(ALPHABETICAL.index(letter) + step) % 20] = value
        text += f"{letter} {at}    " + "\t".join(row) + f"\t{at}\n       0\t*\t*\t*\t*\t*\t*\t1000\t0\t0\n\n"
    return text + "//\n"


def mtx_text(sequence, columns=28):
    """Each column holds 100 times its place in the file."""
    row = " ".join(["-32768", *(str(100 * at) for at in range(1, columns))])
    return f"{len(sequence)}\n{sequence}\n" + "2.67e-03\n" * 12 + f"{row}\n" * len(sequence)


def cif_text(annotation):
    """A straight backbone whose author chain is E and whose label chain is A."""
    names = ["MET", "LYS", "VAL", "LEU", "ALA", "TRP", "CYS", "ASP", "ARG", "TYR"]
    items = "label_atom_id label_comp_id label_asym_id auth_asym_id label_seq_id Cartn_x Cartn_y Cartn_z"
    text = f"data_one\n#\n{annotation}#\nloop_\n" + "".join(f"_atom_site.{item}\n" for item in items.split())
    for at, name in enumerate(names, 1):
        text += "".join(
            f"{atom} {name} A E {at} {4 * at + x}.0 0.0 0.0\n" for x, atom in enumerate(["N", "CA", "C", "O"])
        )
    return text + "#\n"


SUMMARY = (
    "loop_\n"
    + "".join(
        f"_dssp_struct_summary.{item}\n" for item in ("label_asym_id", "label_seq_id", "secondary_structure")
    )
    + "".join(f"A {at} {state.replace('C', '.')}\n" for at, state in enumerate(EIGHT, 1))
)


def rows(template):
    pairs = enumerate(zip(SEQUENCE, THREE, strict=True), 1)
    return "".join(template.format(n=n, r=residue, s=state) for n, (residue, state) in pairs)


BLANKS = EIGHT.replace("C", " ")
SAMPLES = {
    "fasta": f">one a protein\n{SEQUENCE[:6]}\n{SEQUENCE[6:]}\n>two\nACDKWY\n",
    "labels": f">one\n{THREE}\n>two\nCCEEHH\n",
    "bare": THREE.replace("C", "-") + "\n",
    "three-line": f">one\n{SEQUENCE}\n{EIGHT}\n>two\nACDKWY\nCCEEHH\n",
    "ss_dis": f">1ABC:a:sequence\n{SEQUENCE}\n>1ABC:a:secstr\n{BLANKS}\n>1ABC:a:disorder\nX---------\n",
    "dssp": dssp_text(
        [(f"{at} ", "A", *pair) for at, pair in enumerate(zip(SEQUENCE, BLANKS, strict=True), 1)]
    ),
    "mmcif": cif_text(SUMMARY),
    "pssm": pssm_text(SEQUENCE),
    "mtx": mtx_text(SEQUENCE),
    "hhm": hhm_text(SEQUENCE),
    "a3m": f"#A3M#\n>ss_pred\n{THREE}\n>one\n{SEQUENCE}\n>hit\nMRggVL-WCDKF\n>hit\n--VIAWCErRY\n",
    "aligned": ">one\nMKV-LAWCDRY\n>hit\nMRVGL.WCDKF\n",
    "stockholm": "# STOCKHOLM 1.0\n#=GF ID x\none MKV.LA\nhit MRVgL-\n#=GC "
    "SS_cons CCCCCC\n\none WCDRY\nhit WCDKF\n//\n",
    "all": f"RES:{','.join(SEQUENCE)},\nDSSPACC:{','.join('H' * 10)},\n"
    f"DSSP:{','.join('?HHGTEEBS_')},\nalign1:M,R,V,L,.,W,C,D,K,F,\n",
    "concise": f"seq_1:MRVL.WCDKF\nOrigSeq:{SEQUENCE}\ncons:EEEEEEEEEE\n"
    f"dssp:{THREE.replace('C', '-')}\nPHD:0123456789\n",
    "csv": f"input,dssp3,dssp8,disorder\n{SEQUENCE},{THREE},{EIGHT},0.0{' 1.0' * 9}\n"
    f"ACDKWY,CCEEHH,CCEEHH,1.0{' 1.0' * 5}\n",
    "ss2": "# PSIPRED VFORMAT (PSIPRED V4.0)\n\n"
    + "".join(
        f"{at:4d} {r} {s}   0.900  0.100  0.050\n"
        for at, (r, s) in enumerate(zip(SEQUENCE, THREE, strict=True), 1)
    ),
    "horiz": f"# PSIPRED HFORMAT (PSIPRED V4.0)\n\nConf: 912345\nPred: {THREE[:6]}\n  AA: {SEQUENCE[:6]}\n\n"
    f"Conf: 6789\nPred: {THREE[6:]}\n  AA: {SEQUENCE[6:]}\n        10\n",
    "jnet": f"\njnetpred:{','.join(THREE.replace('C', '-'))},\n"
    f"JNETCONF:{','.join('9' * 10)},\nJNETJURY:{' ,' * 10}\n",
    "jsonl": json.dumps({"id": "one", "sequence": SEQUENCE, "states": THREE, "pssm": None, "freq": None})
    + "\n",
    "porter5": "#\tAA\tSS\tHelix\tSheet\tCoil\n" + rows("{n}\t{r}\t{s}\t0.1\t0.25\t0.65\n"),
    "raptorx": "#DeepConCNF_SS3: results\n#probabilities\n\n" + rows("{n:4d} {r} {s}   0.100 0.100 0.800 \n"),
    "spider3": "# SEQ SS ASA Phi Psi P(C)\n" + rows("{n:<3} {r} {s}  61.5  -71.2  133.4 0.800\n"),
    "netsurfp": "id, seq, n, q3, p[q3_H], q8\n" + rows(">one,{r},{n},{s},0.1,C\n"),
    "stride": "REM  ~~~~\n" + rows("ASG  ALA A {n:4d} {n:4d}    {s}          Coil    360.00      ~~~~\n"),
    "ssd": f"10\n{EIGHT.replace('C', '~')}\n",
    "complex": f"#10,3\t1,2\n>101\t102\n{SEQUENCE}ACD\n>hit\nMRggVL-WCDKF---\n",
    "tape": json.dumps([{"id": "one", "primary": SEQUENCE, "ss3": list(map("HEC".index, THREE))}], indent=1),
    "probabilities": "position,residue,state,p_H,p_E,p_C\n"
    + "".join(
        f"{at},{r},{s},0.2,0.3,0.5\n" for at, (r, s) in enumerate(zip(SEQUENCE, THREE, strict=True), 1)
    ),
}
