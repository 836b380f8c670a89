"""The public surface as facts: what a program that was written against a release may rely on.

Run this file to add the facts of a new name, flag or JSON key to fixtures/surface.json. It changes a
fact that is recorded already only where CHANGELOG.md names that as a break.
"""

import dataclasses
import importlib
import inspect
import json
import re
import shlex
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import click
from click.testing import CliRunner
from helpers import EXAMPLES, FIXTURES, ROOT, fasta, write

import ssp_encode
from ssp_encode.cli.application import commands
from ssp_encode.encoders import WindowEncoder

CHANGELOG = ROOT / "CHANGELOG.md"
RECORD = FIXTURES / "surface.json"
PACKAGES = ["ssp_encode", *(f"ssp_encode.{n}" for n in ("association", "encoders", "evaluation", "metrics"))]
RESULT_MEMBERS = ["summary", "notes", "to_dict", "to_frame", "plot", "methods"]
NEVER_BUILT = [
    "Dataset",
    "Model",
    "Result",
    "Ranking",
    "Search",
    "Validation",
    "Scores",
    "Benchmark",
    "Comparison",
]
TRANSFORMER_MEMBERS = ["fit", "transform"]
MEMBERS = {
    "Dataset": ["__len__", "__iter__", "__getitem__", "ids", "subset", "info", "from_chains", "to_frame"],
    "Prediction": ["plot", "to_frame"],
    "Benchmark": ["to_markdown", "to_latex"],
    "ChainDataset": ["__len__", "__getitem__", "collate"],
    "WindowEncoder": [*TRANSFORMER_MEMBERS, "labels", "get_feature_names_out"],
    **dict.fromkeys(["AssoRep", "AssociationFusion", "Cram", "Powers"], TRANSFORMER_MEMBERS),
    **dict.fromkeys(["SelectByInformation", "SelectByRegression"], ("fit",)),
}
SPECS = (
    "psoh onehot scma blosum freq frequencies slbl pssm "
    "pssm:logistic pssm:sqrt pssm:pca=2 pssm:assorep pssm:assorep=3 pssm+psoh pssm@3+psoh"
)
QUICK = "--encoders psoh,pssm --windows 1,3 --folds 2 --epochs 1 --no-cache"
# Between them, the runs of a command give a value to its keys that can be null. They run in this order.
JSON_RUNS = {
    "split": ["marked.txt pssm orphan.fasta README --against marked.txt -o groups.h5"],
    "info": ["marked.txt pssm orphan.fasta README", "groups.h5 --states 8"],
    "rank": [
        "demo --encoders psoh,scma --windows 1,3",
        "demo --encoders psoh,scma --windows 1,3 --probe none",
        "demo --encoders pssm@1 --baseline psoh@1",
        "demo --encoders pssm --windows 1 --states 8",
        "demo --encoders pssm --windows 1 --sampled --coefficient dcor --samples 500",
        "marked.txt --encoders psoh --windows 41 --no-groups",
    ],
    "search": ["demo --encoders pssm@1", "marked.txt --encoders psoh@41 --no-groups"],
    "validate": [
        f"groups.h5 {QUICK} --states 8",
        f"marked.txt pssm --test data {QUICK} --keep-overlap",
        f"marked.txt pssm {QUICK} --no-groups",
        f"demo --protocol paper {QUICK} --top 1",
    ],
    "train": [
        "groups.h5 --encoder pssm --window 3 --epochs 1 -o a.model",
        "demo --model paper-mlp --encoder psoh --window 1 --epochs 1 -o b.model",
        "data --model cnn --epochs 1 --no-groups -o c.model",
    ],
    "score": [
        "shifted.fasta --versus data/labels.fasta --truth groups.h5 --subset train,val,test --allow-missing",
        "shifted.fasta --truth data --states 8 --allow-missing --no-groups",
        "shifted.fasta --truth data --trained-on marked.txt --allow-missing",
    ],
    "benchmark": [
        "groups.h5 --test all=data --encoders psoh,pssm --window 1 --epochs 1 --seeds 2 --no-cache "
        "--predictor a=a.model --predictions shifted=shifted.fasta --allow-missing --keep-overlap",
        "--test all=data --predictor a=a.model --no-cache --no-groups",
    ],
    "compare": [
        "data/composition.csv half.csv --target class --methods original,fs-lr,af --folds 2 -j 1 --no-cache"
    ],
}
JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


def signature_facts(function):
    """Record each parameter's place, how it may be passed, and its default."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    facts = {}
    for place, parameter in enumerate(parameters, 1):
        if parameter.kind is parameter.VAR_POSITIONAL:
            facts[f"argument {place}"] = "any number"
        elif parameter.kind is not parameter.KEYWORD_ONLY:
            facts[f"argument {place}"] = parameter.name
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            facts[f"{parameter.name}="] = "a keyword"
        if parameter.default is not parameter.empty:
            facts[f"{parameter.name} default"] = repr(parameter.default)
        elif parameter.kind is not parameter.VAR_POSITIONAL:
            facts[f"{parameter.name} default"] = "required"
    return facts


def member_facts(subject, owner, members):
    facts = {}
    for name in members:
        member = getattr(owner, name)
        is_method = inspect.isfunction(member) or inspect.ismethod(member)
        facts[f"{subject}.{name}"] = (
            {"is": "a method", **signature_facts(member)} if is_method else {"is": "a value"}
        )
    return facts


def python_facts():
    facts = {}
    for package in map(importlib.import_module, PACKAGES):
        for name in package.__all__:
            subject = f"{package.__name__}.{name}"
            value = getattr(package, name)
            if name.endswith("Error"):
                bases = [base.__name__ for base in value.__mro__[1:-3]]
                facts[subject] = {f"is a {base}": True for base in bases}
            elif name in NEVER_BUILT:  # users never call their constructors
                facts[subject] = {"is": "a class"}
            else:
                facts[subject] = signature_facts(value)
                if dataclasses.is_dataclass(value):
                    facts[subject] |= {f".{field.name}": "a value" for field in dataclasses.fields(value)}
            facts |= member_facts(subject, value, MEMBERS.get(name, ()))
    return facts


def returned_facts():
    """Record the objects that users get from a function, and never build."""
    data = ssp_encode.load(EXAMPLES)
    table = ssp_encode.read_table(EXAMPLES / "composition.csv", "class")
    model = ssp_encode.train(data, "pssm", 1, epochs=1)
    results = {
        "rank": ssp_encode.rank(data, "pssm", [3]),
        "search": ssp_encode.search(data, "pssm", [3]),
        "score": ssp_encode.score(model.predict(data), data),
        "validate": ssp_encode.validate(data, "pssm", [3], folds=2, epochs=1),
        "benchmark": ssp_encode.benchmark(tests={"all": data}, predictors={"mlp": model}, keep_overlap=True),
        "compare": ssp_encode.compare([table], methods=["original"], folds=2, jobs=1),
    }
    facts = member_facts("train()", model, ["predict", "save", "record"])
    facts["train().record"]["type"] = type(model.record).__name__
    for name, result in results.items():
        facts |= member_facts(f"{name}()", result, RESULT_MEMBERS)
        facts[f"{name}().to_frame"] |= {f"column {column}": True for column in result.to_frame().columns}
    recommended = results["rank"].recommended
    facts["rank().recommended"] = {
        "as a tuple": repr(tuple(recommended)),
        "fields": " ".join(recommended._fields),
    }
    facts |= member_facts(
        "ssp_encode.ParseError", ssp_encode.ParseError("a", 1, "b"), ["path", "line", "cause"]
    )
    facts["SPEC"] = {spec: WindowEncoder(spec, 1).fit_transform(data).shape[1] for spec in SPECS.split()}
    return facts


def value_facts(name, parameter):
    """Record what an option or an argument takes."""
    if isinstance(parameter.type, click.Choice):
        facts = {f"{name} {choice}": "a choice" for choice in parameter.type.choices}
    else:
        facts = {f"{name} takes": parameter.type.name.removesuffix(" range")}
    if parameter.multiple or parameter.nargs == -1:
        facts[f"{name} repeats"] = True
    default = parameter.to_info_dict()["default"]
    if parameter.name == "layers":  # it was released as one text, and may now repeat
        (default,) = default
    facts[f"{name} default"] = "required" if parameter.required else json.dumps(default)
    return facts


def command_facts():
    facts = {}
    for name in commands.commands:
        parameters = commands.get_command(None, name).params
        own = facts[f"ssp-encode {name}"] = {}
        arguments = [parameter for parameter in parameters if isinstance(parameter, click.Argument)]
        for place, argument in enumerate(arguments, 1):
            own[f"argument {place}"] = argument.name
            own |= value_facts(f"argument {place}", argument)
        for option in parameters:
            if isinstance(option, click.Option):
                flag = next(flag for flag in option.opts if flag.startswith("--"))
                own |= value_facts(flag, option)
                own |= {alias: f"means {flag}" for alias in option.opts if alias != flag}
                own |= dict.fromkeys(option.secondary_opts, f"undoes {flag}")
    return facts


def write_inputs():
    """Fill the current folder with the files that JSON_RUNS name."""
    Path("data").symlink_to(EXAMPLES)
    Path("pssm").symlink_to(EXAMPLES / "pssm")
    sequences = (EXAMPLES / "sequences.fasta").read_text().split()
    labels = (EXAMPLES / "labels.fasta").read_text().split()
    sets = ["train"] * 8 + ["val"] * 2 + ["test"] * 2
    records = list(zip(sequences[::2], sets, sequences[1::2], labels[1::2], strict=True))
    write("marked.txt", "".join("{} SET={}\n{}\n{}\n".format(*record) for record in records))
    write("shifted.fasta", "".join(f"{name}\nC{states[:-1]}\n" for name, _, _, states in records[1:]))
    write("orphan.fasta", fasta({"orphan": "CCHHHHCC"}))
    write("README/notes.md", "not data")
    write("half.csv", "".join((EXAMPLES / "composition.csv").read_text().splitlines(keepends=True)[:150]))


def typed_keys(value, path):
    """Yield the path and the type of a JSON value, and of all the values inside it."""
    yield path, JSON_TYPES.get(type(value), "null")
    if isinstance(value, dict):
        for key, item in value.items():
            # Which states have an undefined score depends on the training, so they share one path.
            yield from typed_keys(item, f"{path}.{'STATE' if key in set('HGIEBTSC') else key}")
    elif isinstance(value, list):
        for item in value:
            yield from typed_keys(item, f"{path}[]")


def json_facts():
    runs = {name: [f"{name} {line} --json" for line in lines] for name, lines in JSON_RUNS.items()}
    runs["export"] = ["export marked.txt pssm --subset test --states 8"]
    facts = {}
    for name, lines in runs.items():
        types = {}
        for line in lines:
            ended = CliRunner().invoke(commands, shlex.split(line), catch_exceptions=False)
            assert ended.exit_code == 0, ended.output
            printed, _ = json.JSONDecoder().raw_decode(ended.stdout)
            for path, kind in typed_keys(printed, ""):
                types.setdefault(path, set()).add(kind)
        facts[f"JSON of {name}"] = {path: " or ".join(sorted(kinds)) for path, kinds in types.items() if path}
    return facts


def current_surface():
    """Map each subject, such as a function or a command, to its facts."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_inputs()
        return python_facts() | returned_facts() | command_facts() | json_facts()


def recorded_surface():
    return json.loads(RECORD.read_text())


class Break(NamedTuple):
    """A change that could stop a program which was written against the recorded surface."""

    subject: str
    fact: str
    before: object  # None for an argument that is new, and required
    now: object  # None if the fact is gone

    @property
    def names(self):
        """The function or command, and the argument, flag, member or key that has changed."""
        words = self.fact.split()
        if words[0] == "argument":
            changed = self.before if len(words) == 2 else ""
        else:
            changed = words[-1] if words[0] == "column" else "" if words[0] == "is" else words[0]
        return {last_name(self.subject), last_name(changed or self.subject)}

    def __str__(self):
        return (
            f"{self.subject}: {self.fact} was {self.before!r}, and is {self.now!r}; name {sorted(self.names)}"
        )


def last_name(text):
    return re.findall(r"[\w-]+", text)[-1]


def breaks(recorded, current):
    found = []
    for subject, facts in recorded.items():
        now = current.get(subject, {})
        for fact, value in facts.items():
            has_become_optional = value == "required" and fact in now
            if now.get(fact) != value and not has_become_optional:
                found.append(Break(subject, fact, value, now.get(fact)))
        found += [
            Break(subject, fact, None, "required") for fact in now.keys() - facts if now[fact] == "required"
        ]
    return found


def announced_names(changelog):
    """Return the names in backticks of each entry of the coming release that gives an upgrade step."""
    coming_release = re.split(r"^## ", changelog, flags=re.MULTILINE)[1]
    entries = [
        entry for entry in re.split(r"^- ", coming_release, flags=re.MULTILINE) if "To upgrade" in entry
    ]
    return [set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]*)`", entry)))) for entry in entries]


def unannounced(found, changelog):
    """Keep the breaks that no entry of the changelog names."""
    entries = announced_names(changelog)
    return [one for one in found if not any(one.names <= names for names in entries)]


if __name__ == "__main__":
    recorded = recorded_surface()
    current = current_surface()
    found = breaks(recorded, current)
    for one in set(found) - set(unannounced(found, CHANGELOG.read_text())):
        recorded[one.subject].pop(one.fact, None)
    for subject, facts in current.items():
        recorded[subject] = facts | recorded.get(subject, {})
    RECORD.write_text(json.dumps({name: facts for name, facts in recorded.items() if facts}, indent=1) + "\n")
