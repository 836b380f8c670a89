"""Check the ranking of the built-in settings: train on JPred4's training set, and score on its blind set."""

from common import benchmark_data, hide_notes, print_table, seconds

import ssp_encode
from ssp_encode.dataset.selection import labelled


def main() -> None:
    hide_notes()
    sets = [ssp_encode.load(benchmark_data() / "jpred4" / name) for name in ("training", "blind")]
    training, blind = (labelled(data, data.target()) for data in sets)
    record = ssp_encode.validate(training, test=blind).to_dict()
    cells = {
        (row["encoder"], row["window"]): " / ".join(
            f"{100 * score:.1f}" for score in (row["heldout"]["num"], row["forecast"]["score"], row["q3"])
        )
        for row in record["results"]
    }
    encoders, windows = (list(dict.fromkeys(part)) for part in zip(*cells, strict=True))
    rows = [[encoder, *(cells[encoder, window] for window in windows)] for encoder in encoders]
    print_table("Held-out / forecast / Q3", ["encoder", *windows], rows)
    print(f"\n{record['summary']} The held-out score's ρ is {record['spearman']['heldout']['num']:.3f}.")
    metrics = seconds(lambda: ssp_encode.rank(training, probe="none", intervals=False), 5)
    once = record["seconds"]["training"]
    print(f"The metrics take {metrics:.2f} s, and training each once {once:.0f} s: {once / metrics:.0f}×.")


if __name__ == "__main__":
    main()
