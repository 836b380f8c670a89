"""`benchmark`: test sets by predictors, in one run."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from ssp_encode import limits
from ssp_encode._util.messages import note
from ssp_encode._util.threads import heeding_threads
from ssp_encode._util.types import PathLike, listed
from ssp_encode.dataset.record import ReadOptions, column_names
from ssp_encode.encoders.choosing import with_functions
from ssp_encode.errors import UsageError, whole_number
from ssp_encode.evaluation.evaluate import ScoringOptions
from ssp_encode.evaluation.leakage import Overlap, OverlapOptions, kept_apart
from ssp_encode.evaluation.predictions import Predicted
from ssp_encode.evaluation.table import ScoreTable, differences
from ssp_encode.experiments.benchmark_jobs import NamedEncoders, baseline_name, jobs_for, named_encoders
from ssp_encode.experiments.benchmark_predictors import Predictors, preparation_sentences
from ssp_encode.experiments.benchmark_result import Benchmark
from ssp_encode.experiments.benchmark_sets import named_test_sets
from ssp_encode.experiments.trainer import open_trainer
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.predictors.job import TrainingJob
from ssp_encode.predictors.model import Model, as_model
from ssp_encode.predictors.options import TrainingOptions
from ssp_encode.preparation.homology import has_groups
from ssp_encode.preparation.prepare import is_set_aside
from ssp_encode.preparation.recompute import TrackOptions
from ssp_encode.report.result import with_notes
from ssp_encode.stats import COMPARED_SEEDS

_ONE_SEED = (
    "two seeds of one setting often differ, so with one seed no trained setting is tested; "
    f"--seeds {COMPARED_SEEDS} gives differences and p-values"
)


@with_notes
@heeding_threads
def benchmark(
    data: Data | None = None,
    tests: Mapping[str, Data] | None = None,
    encoders: NamedEncoders = None,
    windows: Iterable[int] | None = None,
    *,
    model: str | Sequence[str] | None = None,
    epochs: int | None = None,
    seeds: int | None = None,
    predictors: Mapping[str, Model | PathLike] | None = None,
    predictions: Mapping[str, Predicted] | None = None,
    baseline: str | None = None,
    states: int = 3,
    sov: str = "mean",
    threshold: float | None = None,
    allow_missing: bool = False,
    skip_bad: bool = False,
    s_means: str | None = None,
    columns: Mapping[str, str | Sequence[str] | None] | None = None,
    groups: bool = True,
    keep_overlap: bool = False,
    database: PathLike | None = None,
    device: str = "auto",
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = None,
) -> Benchmark:
    """Score several predictors on several test sets, and test each against a baseline.

    Parameters
    ----------
    data
        The chains to train on, as in `train`. It is needed only where a setting is trained. If it holds a
        saved model's training chains, their homologues are found among the test chains.
    tests
        The test sets by name. If one of them has a test split, only that is used. Without ``tests``, the
        test split of ``data`` is used.
    encoders, windows
        The settings to train, as in `rank`. The default window is 17, or 1 for a wide track. To name a
        row, write ``"NAME=SPEC"``, or give a mapping from names to SPECs and functions.
    model
        The network to train on each setting, as in `train`, or several. The default is ``"mlp"``.
    epochs
        As in `train`.
    seeds
        How many times each setting is trained, with the seeds from ``seed`` upward. The default is 3, or
        1 if there is nothing to compare it with. A setting with one seed is tested against no other.
    predictors
        Models by name: each a `Model`, a file, or the name of a shipped predictor.
    predictions
        Other programs' output by name, as `score` takes it. Where test sets share ids, give a folder with an
        entry named after each, a path with ``{test}`` in it, or a mapping from their names.
    baseline
        The name or the SPEC of the predictor that the others are tested against; by default the first.
    states, sov, threshold, allow_missing, skip_bad, s_means, columns
        As in `score`. On each test set, all predictors are scored on the same chains.
    groups
        As in `train`.
    keep_overlap
        Keep a published protocol. By default, the training chains that are related to a test chain are left
        out, and so are the test chains that a saved model has seen.
    database, device
        As in `Model.predict`.
    seed
        Seeds the first training of each setting, the bootstrap and the tests.
    threads, scheduler
        As in `validate`.
    cache
        A folder for trained models, from which an interrupted run resumes.

    Returns
    -------
    Benchmark
        For each test set and predictor, what `score` gives, the spread over seeds, the overlap with the
        training set, and the difference from the baseline with Holm's correction.

    Raises
    ------
    UsageError
        If there is no test set or no predictor, two predictors have one name, or an option is not valid.
    DataError
        If a test set lacks labels or a track that cannot be made, or a prediction cannot be used.
    ProgramError
        If the extra ``train``, the device or the cluster is missing.

    Examples
    --------
    >>> import ssp_encode
    >>> demo = ssp_encode.load("demo")
    >>> training, test = demo.subset(ids=demo.ids[:100]), demo.subset(ids=demo.ids[-30:])
    >>> table = ssp_encode.benchmark(training, {"last": test}, ["psoh", "pssm"], [5], epochs=1)
    >>> [cell["predictor"] for cell in table.to_dict()["results"]]
    ['mlp on psoh at window 5', 'mlp on pssm at window 5']
    """
    training = None if data is None else as_dataset(data)
    saved = {name: as_model(model) for name, model in (predictors or {}).items()}
    trains = encoders is not None or model is not None
    test_sets = named_test_sets(tests, training, saved.values(), states, trains=trains)
    target = next(iter(test_sets.values())).target(states)
    overlap = OverlapOptions(groups, keep_overlap)
    scoring = ScoringOptions(sov, seed, threshold, allow_missing, skip_bad, overlap).checked(target)
    if seeds is not None and (seeds := whole_number("the number of seeds", seeds, least=1)) > limits.SEEDS:
        raise UsageError(f"{seeds:,} seeds were asked for; the limit is {limits.SEEDS}")

    named = named_encoders(encoders)
    jobs: dict[str, TrainingJob] = {}
    overlaps: dict[str, Overlap] = {}
    if trains:
        if training is None:
            raise UsageError("--encoders and --model need DATA to train on")
        all_options = [
            TrainingOptions.of(name, epochs, device, scoring.seed, per_protein=target.per_protein)
            for name in listed(model)
        ]
        learnt = training.target(states)
        by_groups = not tests and has_groups(training)
        unrelated, overlaps = kept_apart(training, learnt, test_sets, overlap, by_groups=by_groups)
        if not tests and not is_set_aside(unrelated).all():  # the ordinary division needs no note
            unrelated = unrelated.select(~is_set_aside(unrelated))
        wanted = None if encoders is None else named
        jobs = jobs_for(unrelated, learnt, wanted, windows, all_options, overlap)
        items = [item for _, item in named]
        test_sets = {name: with_functions(test, items)[0] for name, test in test_sets.items()}
    elif training is not None and tests and not saved:
        note("nothing is trained on the data; --encoders or --model names what to train")
    reading = ReadOptions(s_means=s_means, columns=column_names(columns))
    compared = Predictors.of(jobs, saved, predictions or {}, test_sets, states, reading, training)
    baseline = baseline_name(baseline, compared.names, jobs)
    track_options = TrackOptions(device, database=database, skip_bad=skip_bad or allow_missing)
    prepared_sets = [
        compared.prepared(name, test, overlaps.get(name), scoring, track_options)
        for name, test in test_sets.items()
    ]

    seeds = 1 if target.per_protein else seeds or (COMPARED_SEEDS if len(compared.names) > 1 else 1)
    if jobs:
        seeded = [job.with_seed(scoring.seed + step) for job in jobs.values() for step in range(seeds)]
        with open_trainer(threads, scheduler, device, cache) as trainer:
            models = trainer.models(seeded)
        by_job = [models[first : first + seeds] for first in range(0, len(models), seeds)]
        compared = compared.with_trained(by_job)
    rows = [row for test_set in prepared_sets for row in compared.evaluated(test_set, scoring, device)]
    untested = list(jobs) if seeds == 1 and not target.per_protein else []  # ridge draws nothing
    table = _against(baseline, ScoreTable(rows), untested)
    if untested and len(compared.names) > 1:
        note(_ONE_SEED)
    preparation = preparation_sentences(jobs, compared.models, compared.outputs)
    titles = {name: job.title if name == str(job) else name for name, job in jobs.items()}
    return Benchmark(
        table,
        {name: titles.get(name, name) for name in compared.names},
        baseline,
        preparation,
        list(dict.fromkeys(job.options.model for job in jobs.values())),
        sov,
        scoring.seed,
    )


def _against(baseline: str, table: ScoreTable, untested: Collection[str]) -> ScoreTable:
    """Test each predictor against the baseline, on the test sets that the baseline has predicted."""
    rows = [row for row in table.rows if row.predictor not in untested]
    bases = {row.test: row for row in rows if row.predictor == baseline}
    others = [row for row in rows if row.test in bases and row.predictor != baseline]
    return table.with_differences({row: differences(row.sums, bases[row.test].sums) for row in others})
