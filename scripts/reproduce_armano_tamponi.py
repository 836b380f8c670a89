"""Reproduce Armano and Tamponi's Tables 2 and 4 to 8. An interrupted run resumes.

DATA is the set that scripts/build_demo.py --paper-scale writes, or by default JPred4's training set. A set
with more chains than the paper's is cut to that number at random. The paper's own figures are shown beside
ours where the benchmark data is at hand.
"""

import argparse
import os

import pandas as pd
from common import benchmark_data, print_table, show_progress

import ssp_encode
from ssp_encode._util.cache import user_cache
from ssp_encode.choices import METRIC_NAMES, MODELS, PROTOCOLS
from ssp_encode.dataset.folds import shuffled_chains

PAPER_CHAINS = 3326
TABLES = {
    "Table 2: Q3, SOV'94 and Matthews": ["q3", "sov", "mcc_H", "mcc_E", "mcc_C"],
    **{
        f"Table {number}: {METRIC_NAMES[metric]}": [f"{metric}_{key}" for key in ("H", "E", "C", "num")]
        for number, metric in ((4, "mdm"), (5, "crmss"), (6, "wcrm"))
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*")
    parser.add_argument("--quick", action="store_true", help="use the demo, and mlp in place of paper-mlp")
    parser.add_argument("--protocol", choices=PROTOCOLS, default="paper")
    parser.add_argument("--model", choices=MODELS)
    parser.add_argument("--scheduler", help="a Dask cluster to train on; its processes beat local threads")
    options = parser.parse_args()
    show_progress()
    data = ssp_encode.load(
        options.data or ("demo" if options.quick else benchmark_data() / "jpred4/training")
    )
    if len(data) > PAPER_CHAINS:
        data = data.select(shuffled_chains(data, seed=0)[:PAPER_CHAINS])
    model = options.model or ("mlp" if options.quick else None)
    validation = ssp_encode.validate(
        data, protocol=options.protocol, model=model, scheduler=options.scheduler, cache=user_cache()
    )
    record = validation.to_dict()
    ours = validation.to_frame().set_index(["encoder", "window"])
    ours = 100 * ours.rename(columns={"sov94": "sov"})
    paper = None
    if os.environ.get("SSP_ENCODE_BENCHMARK_DATA"):
        paper = pd.read_csv(benchmark_data() / "reference/armano_tamponi_tables.csv")
        paper = (
            paper.assign(encoder=paper.encoder.str.lower())
            .set_index(["encoder", "window"])
            .reindex(ours.index)
        )
    for title, columns in TABLES.items():
        cells = ours[columns].map("{:.1f}".format)
        if paper is not None:
            cells += paper[columns].map(" ({:g})".format)
        print_table(
            f"{title}, ×100 (the paper's in brackets)",
            ["encoder", "window", *columns],
            cells.reset_index().to_numpy(),
        )
    rows = [
        [METRIC_NAMES[name], *(100 * rho for rho in values.values())]
        for name, values in record["spearman"].items()
    ]
    print_table("Table 7: Spearman's ρ ×100", ["metric", "H", "E", "C", "num"], rows, 1)
    print_table("Table 8: seconds", record["seconds"], [record["seconds"].values()], 1)
    print(f"\n{validation.summary}")


if __name__ == "__main__":
    main()
