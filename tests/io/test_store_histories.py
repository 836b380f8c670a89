"""Random sequences of commands on one store, which is watched with h5py alone."""

import json
import tempfile
from pathlib import Path

import h5py
import pytest
from helpers import EXAMPLES, ORDER, fasta, write
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

import ssp_encode
from ssp_encode.cli.application import run

CHAINS = list(ssp_encode.load(EXAMPLES))[:6]
FILES = {
    "first.fasta": fasta({c.id: c.sequence for c in CHAINS[:4]}),
    "all.fasta": fasta({c.id: c.sequence for c in CHAINS}),
    "labels.fasta": fasta({c.id: c.states for c in CHAINS}),
    "eight.fasta": fasta({c.id: "GGGBT".ljust(len(c.sequence), "C") for c in CHAINS}),
    "mask.fasta": fasta({c.id: "00".ljust(len(c.sequence), "1") for c in CHAINS}),
    "val.fasta": fasta({f"{c.id} SET=val": c.sequence for c in CHAINS[:2]}),
    "test.fasta": fasta({f"{c.id} SET=test": c.sequence for c in CHAINS[1:3]}),
    "one.csv": "aa,x\n" + "".join(f"{a},{a in 'AV':d}\n" for a in ORDER),
    "two.csv": "aa,x\n" + "".join(f"{a},{a in 'KR':d}\n" for a in ORDER),
}
DATA_FILES = [name for name in FILES if name.endswith(".fasta")]
READING = st.one_of(
    st.sampled_from(DATA_FILES).map(lambda name: [name]),
    st.sampled_from(DATA_FILES).map(lambda name: [name, "--prefer", name]),
    st.sampled_from(
        [["--reduction", "H/E"], ["--subset", "test"], ["--track", "x=one.csv"], ["--track", "x=two.csv"]]
    ),
)


def facts(path):
    """Return all that a store asserts. What a chain lacks is no fact."""
    with h5py.File(path) as file:
        manifest = json.loads(file["manifest"][()].tobytes())
        known = {("rule", manifest["reduction"])}
        offsets = file["chains/offsets"][()]
        ids = file["chains/id"][()]
        groups = file["chains/group"][()]
        for place, chain in enumerate(ids):
            rows = slice(offsets[place], offsets[place + 1])
            known.add((chain, "sequence", file["residues/sequence"][rows].tobytes()))
            mask = file["residues/mask"][rows]
            if states := file["chains/states"][place]:
                known.add((chain, "labels", states, file["residues/labels"][rows].tobytes(), mask.tobytes()))
            known |= {(chain, "masked", row) for row, scored in enumerate(mask) if not scored}
            if mark := file["chains/split"][place]:
                known.add((chain, "mark", mark))
            if groups[place] >= 0:
                known |= {
                    (chain, other, groups[at] == groups[place])
                    for at, other in enumerate(ids)
                    if groups[at] >= 0
                }
            for name in manifest["tracks"]:
                if file[f"tracks/{name}/status"][place]:
                    known.add((chain, name, file[f"tracks/{name}/values"][rows].tobytes()))
    return known


def test_nothing_is_lost_without_force(cli, mmseqs_once):
    outcomes = set()

    class Histories(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.store = Path(tempfile.mkdtemp(dir=".")) / "store.h5"
            for name, text in FILES.items():
                write(name, text)
            ssp_encode.save("first.fasta", self.store)

        def attempt(self, action, force):
            before = facts(self.store)
            succeeded = action()
            after = facts(self.store)
            assert succeeded or after == before
            assert force or after >= before
            assert list(self.store.parent.iterdir()) == [self.store]
            outcomes.add(
                "refused"
                if not succeeded
                else "added"
                if after > before
                else "lost"
                if before - after
                else ""
            )

        def command(self, *words, force):
            def action():
                with pytest.raises(SystemExit) as ended:
                    run([*map(str, words), "-o", str(self.store), *["--force"] * force])
                return ended.value.code == 0

            self.attempt(action, force)

        @rule(reading=READING, force=st.sampled_from([False, False, True]))
        def importing(self, reading, force):
            self.command("import", self.store, *reading, force=force)

        @rule(options=st.sampled_from(["--test 0.3", "--test 0.5 --seed 1", "--test 0.3 --clear-marks"]))
        def splitting(self, options):
            self.command("split", self.store, "--sensitivity", 1, *options.split(), force=False)

        @rule(kind=st.sampled_from(["npz", "csv", "jsonl", "three-line"]))
        def exporting_and_importing_again(self, kind):
            self.command("export", self.store, "--format", kind, "--force", force=False)
            with pytest.raises(SystemExit):
                run(["export", str(self.store), "--format", kind, "-o", "exported", "--force"])
            self.command("import", self.store, "exported", "--prefer", "exported", force=False)

        @rule(name=st.sampled_from(DATA_FILES), keep=st.integers(1, 6), force=st.booleans())
        def saving(self, name, keep, force):
            def action():
                try:
                    data = ssp_encode.load(self.store, name, prefer=name)
                    ssp_encode.save(data.subset(ids=data.ids[:keep]), self.store, force=force)
                except ssp_encode.SspEncodeError:
                    return False
                return True

            self.attempt(action, force)

    run_state_machine_as_test(Histories, settings=settings(max_examples=5, stateful_step_count=10))
    assert outcomes >= {"refused", "added", "lost"}
    cli("--version")  # it puts the logger back
