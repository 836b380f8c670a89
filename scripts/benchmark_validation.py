"""Check rankings by training on JPred4's training set and scoring on its blind set.

"grid" has the 30 settings, and "layers" the seven layers of ESM-2 8M at their default windows.
"""

import argparse
import tempfile
from pathlib import Path

from common import benchmark_data, hide_notes, print_table, seconds
from scipy.stats import spearmanr

import ssp_encode
from ssp_encode import Dataset
from ssp_encode._util.types import Json
from ssp_encode.dataset.folds import hold_out, units
from ssp_encode.dataset.selection import labelled
from ssp_encode.dataset.target import secondary_structure

ESM2 = "facebook/esm2_t6_8M_UR50D"


def show(title: str, record: Json) -> None:
    rows = record["results"]
    cells = {
        (row["encoder"], row["window"]): f"{100 * row['heldout']['num']:.1f} / {100 * row['q3']:.1f}"
        for row in rows
    }
    encoders, windows = (list(dict.fromkeys(part)) for part in zip(*cells, strict=True))
    print_table(
        f"{title}: held-out / Q3",
        ["encoder", *windows],
        [[e, *(cells[e, w] for w in windows)] for e in encoders],
    )
    print(f"\n{record['summary']}")


def grid(training: Dataset, blind: Dataset) -> None:
    show("The grid", ssp_encode.validate(training, test=blind).to_dict())
    fold = hold_out(units(training), 0.1, 0)
    one_fold = seconds(lambda: ssp_encode.validate(training.select(~fold), test=training.select(fold)))
    ranking = seconds(lambda: ssp_encode.rank(training, intervals=False), 5)
    scaled = 10 * (one_fold - ranking)
    print(
        f"Ranking takes {ranking:.3f} s; ten folds, scaled from one, {scaled:.0f} s: "
        f"{scaled / ranking:,.0f}×."
    )


def layers(training: Dataset, blind: Dataset) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, data in (("training", training), ("blind", blind)):
            ssp_encode.save(ssp_encode.embed(data, ESM2, layers="all"), Path(folder, name))
        training, blind = (ssp_encode.load(Path(folder, name)) for name in ("training", "blind"))
        record = ssp_encode.validate(training, "esm2_t6.*", test=blind).to_dict()
    show("The layers", record)
    for window in (1, 3, 5):
        pairs = [(row["heldout"]["num"], row["q3"]) for row in record["results"] if row["window"] == window]
        regret = 100 * (max(q3 for _, q3 in pairs) - max(pairs)[1])
        print(f"The seven at window {window}: ρ is {spearmanr(pairs)[0]:.3f}, and the regret {regret:.2f}.")
    print(
        "Ranking takes {ranking:.1f} s, and training {training:.1f} s: {speed_up:.1f}×.".format(
            **record["seconds"]
        )
    )


def main() -> None:
    studies = {"grid": grid, "layers": layers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=studies, default=studies)
    hide_notes()
    sets = [
        labelled(ssp_encode.load(benchmark_data() / "jpred4" / name), secondary_structure(3))
        for name in ("training", "blind")
    ]
    for name in parser.parse_args().only:
        studies[name](*sets)


if __name__ == "__main__":
    main()
