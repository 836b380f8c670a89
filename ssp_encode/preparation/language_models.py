"""Running protein language models through transformers, and how each family of them is fed."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ssp_encode._util.arrays import Array
from ssp_encode._util.cache import digest
from ssp_encode._util.memory import return_freed_memory
from ssp_encode._util.messages import some
from ssp_encode._util.threads import thread_count
from ssp_encode._util.types import PathLike, listed
from ssp_encode.compute.devices import choose_device, choose_precision, torch_threads
from ssp_encode.dataset.origin import LANGUAGE_MODEL, Origin
from ssp_encode.dataset.tracks import check_track_name
from ssp_encode.errors import ProgramError, UsageError, require_extra
from ssp_encode.preparation.checkpoints import Checkpoint, ModelConfig

if TYPE_CHECKING:
    from ssp_encode.preparation.forward_passes import Pass


_LARGEST_VOCABULARY = 1_000  # a model of human language has tens of thousands of tokens

_UNUSED_WEIGHTS = ("contact_head.", "pooler.")


@dataclass(frozen=True)
class Family:
    """Models that share their classes in transformers and the form of their input."""

    name: str
    network: str
    blocks: str  # where the network keeps its layers
    final_norm: str | None  # and the norm that belongs to the last layer alone
    tokenizer: str = "AutoTokenizer"
    spelling: Callable[[str], str | list[str]] = str
    read_as_x: str = "J*"
    leading_tokens: int = 1  # before the first residue; one more token follows the last
    longest: int = 2046  # residues that are shown at once
    network_options: Mapping[str, object] = field(default_factory=dict)
    tokenizer_options: Mapping[str, object] = field(default_factory=dict)

    def text(self, sequence: str) -> str | list[str]:
        """Write residues as the family's tokenizer expects them."""
        return self.spelling(sequence.translate(dict.fromkeys(self.read_as_x.encode(), "X")))


_NO_POOLER = {"add_pooling_layer": False}
_CASED = {"do_lower_case": False}

ESM = Family(
    "ESM", "EsmModel", "encoder.layer", "encoder.emb_layer_norm_after",
    longest=1022, network_options=_NO_POOLER,
)  # fmt: skip
ESM_C = Family("ESM C", "EsmcModel", "layers", "norm")
PROT_T5 = Family(
    "ProtT5", "T5EncoderModel", "encoder.block", "encoder.final_layer_norm",
    tokenizer="T5Tokenizer", spelling=" ".join, read_as_x="UZOJ*", leading_tokens=0, tokenizer_options=_CASED,
)  # fmt: skip
# T5's own tokenizer would start each word with a mark that Ankh's vocabulary lacks.
ANKH = Family(
    "Ankh", "T5EncoderModel", "encoder.block", "encoder.final_layer_norm",
    tokenizer="PreTrainedTokenizerFast", spelling=list, leading_tokens=0,
)  # fmt: skip
PROT_BERT = Family(
    "ProtBert", "BertModel", "encoder.layer", None,
    tokenizer="BertTokenizer", spelling=" ".join, read_as_x="UZOBJ*",
    network_options=_NO_POOLER, tokenizer_options=_CASED,
)  # fmt: skip
FAMILIES = (ESM, ESM_C, PROT_T5, ANKH, PROT_BERT)


def family_of(model: str, config: ModelConfig) -> Family:
    """Tell a model's family from its config.json."""
    # ProtBert's file is older than the key model_type.
    kind = config.get("model_type") or ("bert" if "Bert" in str(config.get("architectures")) else "unknown")
    is_gated = str(config.get("feed_forward_proj")).startswith("gated")
    families = {"esm": ESM, "esmc": ESM_C, "t5": ANKH if is_gated else PROT_T5, "bert": PROT_BERT}
    if kind not in families or config.get("vocab_size", 0) > _LARGEST_VOCABULARY:
        names = some(family.name for family in FAMILIES)
        raise UsageError(
            f"{model} is a {kind} model of none of the families {names}; give its output with --track"
        )
    return families[kind]


def pieces(length: int, longest: int) -> list[tuple[slice, slice]]:
    """Cover a chain with pieces that overlap by at least half; give each the residues nearest its middle.

    >>> [("abcdefghij"[seen], "abcdefghij"[kept]) for seen, kept in pieces(10, 6)]
    [('abcdef', 'abcd'), ('cdefgh', 'ef'), ('efghij', 'ghij')]
    """
    excess = max(length - longest, 0)
    count = 1 + math.ceil(2 * excess / longest)
    starts = np.linspace(0, excess, count).round().astype(int).tolist()
    cuts = [0, *((left + right + longest) // 2 for left, right in pairwise(starts)), length]
    return [
        (slice(start, min(start + longest, length)), slice(*kept))
        for start, kept in zip(starts, pairwise(cuts), strict=True)
    ]


class _Piece(NamedTuple):
    """The residues of a sequence that the model sees at once, and those among them whose values are kept."""

    sequence: str
    seen: slice
    kept: slice


class LanguageModel:
    """A model and the layers wanted of it. The weights are read when they are first needed."""

    def __init__(
        self,
        model: PathLike,
        layers: str | Sequence[int],
        name: str | None = None,
        device: str = "auto",
        precision: str = "auto",
        revision: str | None = None,
    ) -> None:
        require_extra("embed", "torch", "transformers")
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._device = choose_device(device)
        self._precision = choose_precision(precision, self._device)
        self._checkpoint = checkpoint = Checkpoint.find(model, revision)
        self._family = family_of(checkpoint.source, checkpoint.config)
        if not hasattr(transformers, self._family.network):
            raise ProgramError(
                f"{self._family.name} needs a newer transformers than {transformers.__version__}"
            )
        config = checkpoint.load(getattr(transformers, self._family.network).config_class)
        self._depth: int = config.num_hidden_layers
        self._longest = min(self._family.longest, getattr(config, "max_position_embeddings", math.inf) - 4)
        self._special_tokens = self._family.leading_tokens + 1
        self.layers = _layer_numbers(layers, self._depth)
        self.width: int = config.hidden_size
        self.is_named = name is not None
        prefix = name or _track_prefix(checkpoint.source, checkpoint.name)
        self.tracks = [check_track_name(f"{prefix}.{layer}") for layer in self.layers]
        self.origin = Origin(
            LANGUAGE_MODEL,
            transformers.__version__,
            model=checkpoint.name,
            revision=checkpoint.revision,
            fingerprint=checkpoint.fingerprint,
            precision=self._precision,
        )
        self.conditions = digest(
            checkpoint.name, checkpoint.revision, checkpoint.fingerprint, self.layers, self._precision
        )

    def run(self, sequences: Sequence[str]) -> Iterator[tuple[str, Array]]:
        """Yield each sequence with its (layers, residues, width) values, longest first."""
        parts = []
        return_freed_memory()
        for batch in self._batches(sequences):
            values = self._layer_values([self._tokens(piece.sequence[piece.seen]) for piece in batch])
            return_freed_memory()
            for piece, layers in zip(batch, values, strict=True):
                shift = self._family.leading_tokens - piece.seen.start
                parts.append(layers[:, piece.kept.start + shift : piece.kept.stop + shift])
                if piece.kept.stop == len(piece.sequence):
                    yield piece.sequence, np.concatenate(parts, axis=1)
                    parts = []

    @cached_property
    def _tokenizer(self) -> Any:
        import transformers

        family = self._family
        return self._checkpoint.load(getattr(transformers, family.tokenizer), **family.tokenizer_options)

    @cached_property
    def _pass(self) -> "Pass":
        import torch
        import transformers

        from ssp_encode.preparation.forward_passes import fastest_pass

        network, report = self._checkpoint.load(
            getattr(transformers, self._family.network),
            dtype=torch.float32,
            output_loading_info=True,
            **self._family.network_options,
        )
        # transformers would fill these with random numbers.
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith(_UNUSED_WEIGHTS)):
            raise ProgramError(
                f"the model {self._checkpoint.source} is incomplete: it lacks the weights {some(missing, 2)}"
            )
        self._stop_after(network, self.layers[-1])
        dtype = getattr(torch, self._precision)
        return fastest_pass(network.eval(), self._device, dtype, self._tokenizer.pad_token_id)

    def _stop_after(self, network: Any, layer: int) -> None:
        """Drop the later layers. The final norm goes too, or it would change the last one that is left."""
        import torch

        blocks = network.get_submodule(self._family.blocks)
        del blocks[max(layer, 1) :]  # without any layer, the network reports no states
        if len(blocks) < self._depth and self._family.final_norm:
            network.set_submodule(self._family.final_norm, torch.nn.Identity())

    def _batches(self, sequences: Sequence[str]) -> Iterator[list[_Piece]]:
        """Group the pieces, the longest first, as many at a time as the pass takes."""
        batch: list[_Piece] = []
        lengths: list[int] = []
        for sequence in sorted(sequences, key=len, reverse=True):
            for seen, kept in pieces(len(sequence), int(self._longest)):
                tokens = seen.stop - seen.start + self._special_tokens
                if batch and not self._pass.takes([*lengths, tokens]):
                    yield batch
                    batch, lengths = [], []
                batch.append(_Piece(sequence, seen, kept))
                lengths.append(tokens)
        if batch:
            yield batch

    def _tokens(self, residues: str) -> list[int]:
        """Return the tokens, after checking that each residue has a known one of its own."""
        text = self._family.text(residues)
        tokens: list[int] = self._tokenizer(text, is_split_into_words=isinstance(text, list))["input_ids"]
        if len(tokens) != len(residues) + self._special_tokens or self._tokenizer.unk_token_id in tokens:
            raise UsageError(
                f"{self._checkpoint.source} does not read a residue as one known token, as "
                f"{self._family.name} models do; give its output with --track"
            )
        return tokens

    def _layer_values(self, chains: Sequence[list[int]]) -> list[Array]:
        """Return each chain's (layers, tokens, width) values in half precision."""
        import torch

        forward = self._pass
        with torch.inference_mode(), torch_threads(thread_count(None)):
            try:
                values = forward.values([torch.tensor(tokens) for tokens in chains], self.layers)
            except torch.OutOfMemoryError:
                raise ProgramError(
                    f"{self._device} ran out of memory; use --device cpu or a smaller model"
                ) from None
            return [chain.numpy() for chain in values]


def _track_prefix(source: str, model_name: str) -> str:
    """Shorten a name such as facebook/esm2_t6_8M_UR50D to esm2_t6."""
    if usual := re.search(r"esm\w+?_t\d+", source.lower()):
        return usual[0]
    return re.sub(r"[^a-z0-9_]+", "_", model_name.rpartition("/")[2].lower())


def _layer_numbers(layers: str | Sequence[int], last: int) -> list[int]:
    named = {"all": range(last + 1), "last": [last]}
    numbers: set[int] = set()
    for item in layers.lower().replace(" ", "").split(",") if isinstance(layers, str) else listed(layers):
        if not (item in named or re.fullmatch(r"\d{1,9}", str(item))):
            raise UsageError(f"the layers are all, last, or numbers such as 0,3,6; not {item!r}")
        numbers.update(named.get(item) or [int(item)])
    if not numbers or max(numbers) > last:
        raise UsageError(f"this model has the layers 0 to {last}, and {sorted(numbers)} were asked for")
    return sorted(numbers)
