"""How the probe is trained. It follows the ``mlp``, with fewer units and passes; docs/methods.md says why."""

import math

import numpy as np

from ssp_encode._util.arrays import Array

UNITS = 48
BATCH = 512
PASSES = 2
PEAK_RATE = 1e-2
WARM_UP = 0.2  # the share of the steps in which the rate rises
DECAY = 0.1
MOMENTUM = 0.9
SQUARES_MOMENTUM = 0.99
EPSILON = 1e-8

# On a small set the mlp overfits, and the probe must see each residue as often to do the same.
_FEWEST_EXAMPLES = 150_000
_MOST_PASSES = 6
_FEWEST_STEPS = 100


def batches(residues: int, seed: int) -> Array:
    """Say which of the training residues each step sees, as (steps, batch)."""
    size = min(BATCH, residues)
    examples = min(max(PASSES * residues, _FEWEST_EXAMPLES), _MOST_PASSES * residues)
    steps = max(int(examples // size), _FEWEST_STEPS)
    random = np.random.default_rng(seed)
    passes = [random.permutation(residues) for _ in range(math.ceil(steps * size / residues))]
    return np.concatenate(passes)[: steps * size].reshape(steps, size)


def rates(steps: int) -> list[float]:
    """Return each step's learning rate, which rises and falls once, in straight lines."""
    shares_done = (np.arange(steps) + 0.5) / steps
    return list(np.interp(shares_done, [0, WARM_UP, 1], [0, PEAK_RATE, 0]).tolist())


def methods() -> str:
    """Describe the probe for a methods paragraph."""
    return (
        f"The probe is a network with one hidden layer of {UNITS} ReLU units on standardised, centred, "
        f"zero-padded windows, trained with AdamW (Loshchilov and Hutter 2019) in batches of {BATCH} for "
        f"{PASSES} passes (more on small sets)."
    )
