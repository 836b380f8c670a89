"""`train`: a reference predictor for one encoder and window."""

from collections.abc import Sequence
from dataclasses import replace

from ssp_encode._util.types import listed
from ssp_encode.compute.devices import torch_threads
from ssp_encode.dataset.selection import further_targets
from ssp_encode.encoders.choosing import with_function
from ssp_encode.errors import UsageError
from ssp_encode.evaluation.leakage import OverlapOptions, kept_apart
from ssp_encode.io.functions import EncoderFunction
from ssp_encode.io.load import Data, as_dataset
from ssp_encode.predictors.job import TrainingJob
from ssp_encode.predictors.model import Model
from ssp_encode.predictors.options import TrainingOptions
from ssp_encode.preparation.homology import has_groups
from ssp_encode.preparation.prepare import is_set_aside


def train(
    data: Data,
    encoder: str | EncoderFunction | None = None,
    window: int | None = None,
    *,
    model: str | None = None,
    states: int = 3,
    epochs: int | None = None,
    groups: bool = True,
    keep_overlap: bool = False,
    device: str = "auto",
    seed: int = 0,
    also: str | Sequence[str] = (),
) -> Model:
    """Train a reference predictor.

    Parameters
    ----------
    data
        Labelled chains. Those that are marked as validation or test are kept out of the training, and so are
        the relatives of test chains. The score is recorded on the validation chains that have no relative in
        the training. A binary model's threshold is chosen on those too, or else on the training chains.
    encoder
        A SPEC, such as ``"pssm:logistic+psoh"`` or ``"pssm@15+psoh@3"``. Only ``"cnn"`` has a default.
        It may also be a function from a `Chain` to a matrix, which the model then calls on new data. A saved
        model holds no code, so its data needs the function as a track, under the function's name.
    window
        An odd number of residues, for the parts without one of their own. ``"cnn"`` and ``"head"`` take none.
    model
        ``"mlp"``, which is the default, ``"paper-mlp"``, ``"cnn"``, or ``"head"`` for a language model's
        layers. A target with one label a protein is always learnt by ``"ridge"``.
    states
        3 or 8.
    epochs
        Another number of epochs than the model's own; for ``"paper-mlp"``, the most.
    groups
        Count homologues as related, and search for them if the data has no groups. With False, only
        identical sequences are related, which suits a study of one family.
    keep_overlap
        Train on the relatives of test chains, and validate on those of training chains.
    device
        Where torch runs: ``"auto"``, ``"cpu"``, ``"cuda"`` or ``"mps"``.
    seed
        Seeds the weights and the order of the samples. It gives the same model on any number of cores.
    also
        Further targets that a ``"head"`` learns at once: those that the data holds, by name, and
        ``"states"`` or ``"eight_states"`` for secondary structure. A chain needs labels of only one of them.

    Returns
    -------
    Model
        The trained predictor.

    Raises
    ------
    UsageError
        If the model, the SPEC, the window or the number of epochs is not valid.
    DataError
        If the data lacks labels or a track, has only one class, or makes the training diverge.
    ProgramError
        If the extra ``train`` or the device is missing.

    References
    ----------
    ``"paper-mlp"`` follows Table 1 of Armano and Tamponi, *Exploiting Correlation-based Metrics to Assess
    Encoding Techniques*.

    Examples
    --------
    >>> import ssp_encode
    >>> ssp_encode.train(ssp_encode.load("demo"), "pssm", 5, epochs=1)
    <Model: mlp on pssm at window 5>
    """
    data = as_dataset(data)
    options = TrainingOptions.of(model, epochs, device, seed, per_protein=data.target().per_protein)
    data, spec = with_function(data, encoder or "")
    target = data.target(states)
    further = further_targets(data, target, (name.lower() for name in listed(also)))
    if further and options.model != "head":
        raise UsageError("only a head learns several targets at once; give --model head")
    overlap = OverlapOptions(groups, keep_overlap)
    if (is_test := is_set_aside(data)).any() and not keep_overlap:
        data, _ = kept_apart(
            data,
            target,
            {"the test set": data.select(is_test)},
            overlap,
            by_groups=has_groups(data),
            also=further,
        )
    job = TrainingJob.of(data, target, spec, window, options, overlap, further)
    # Steps are too small to share among threads: on a busy machine, waiting for each other takes far longer.
    with torch_threads(1):
        trained = job.run(alone=True)
    return replace(trained, functions={spec: encoder}) if callable(encoder) else trained
