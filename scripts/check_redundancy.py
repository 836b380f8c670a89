"""Count the chains that have a homologue in their own data set, by all-against-all blastp.

A homologue aligns with over 25% identity and an E-value below 0.001 over half the shorter chain.
"""

import argparse

import ssp_encode
from ssp_encode._util.threads import thread_count
from ssp_encode.io.programs import Runner


def redundant_chains(data: ssp_encode.Dataset) -> list[int]:
    """Return the places of the chains that have a homologue."""
    sequences = [chain.sequence or "" for chain in data.each()]
    with Runner() as runner, runner.folder() as folder:
        (folder / "all").write_text("".join(f">s{at}\n{sequence}\n" for at, sequence in enumerate(sequences)))
        runner.run("makeblastdb", "-in", "all", "-dbtype", "prot", folder=folder)
        hits = runner.run(
            "blastp", "-query", "all", "-db", "all", "-evalue", 1e-3, "-num_threads", thread_count(None),
            "-outfmt", "6 qseqid sseqid pident length qlen slen", folder=folder,
        )  # fmt: skip
    redundant = set()
    for query, subject, identity, length, *sizes in map(str.split, hits.splitlines()):
        if query != subject and float(identity) > 25 and 2 * int(length) > min(map(int, sizes)):
            redundant |= {query, subject}
    return sorted(int(name[1:]) for name in redundant)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=["demo"])
    data = ssp_encode.load(parser.parse_args().data)
    count = len(redundant_chains(data))
    print(f"{count} of {len(data)} chains have a homologue: {count / len(data):.2%}")


if __name__ == "__main__":
    main()
