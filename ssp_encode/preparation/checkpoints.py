"""Where a language model's files are: in a folder, or at one revision on the Hugging Face hub.

transformers is only ever given a folder. Given a name, it would ask the hub about a model that is at hand,
and would fetch a converted copy of weights that are in the older format.
"""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, cast

from ssp_encode._util.cache import content_digest
from ssp_encode._util.messages import inform, size_text, some
from ssp_encode._util.types import PathLike
from ssp_encode.compute.devices import is_out_of_memory
from ssp_encode.errors import ProgramError, SspEncodeError, UsageError

if TYPE_CHECKING:
    from torch import Tensor

# In the order in which transformers looks for them. An index names the files that hold the weights.
_WEIGHT_FILES = (
    "model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json",
)  # fmt: skip
_VOCABULARY_FILES = ("vocab.txt", "spiece.model", "tokenizer.json")
_SMALL_FILES = (
    "config.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "*.index.json",
    *_VOCABULARY_FILES,
)  # fmt: skip
_MODEL_ENDINGS = (".safetensors", ".bin", ".json", ".txt", ".model")
_HUB_SECONDS = 10  # how long the first request waits for the hub


class ModelConfig(TypedDict, total=False):
    """The keys of a model's config.json that tell its family, and those that ESM-2's own code reads."""

    model_type: str
    architectures: list[str]
    feed_forward_proj: str
    vocab_size: int
    position_embedding_type: str
    emb_layer_norm_before: bool
    token_dropout: bool
    layer_norm_eps: float
    num_hidden_layers: int
    num_attention_heads: int
    hidden_size: int
    intermediate_size: int
    max_position_embeddings: int


@dataclass(frozen=True)
class Checkpoint:
    """A model's files, and what tells them from any others."""

    source: str  # the folder as the user named it, or the name on the hub
    name: str
    folder: Path  # for a model on the hub, its snapshot in the hub's cache
    config: ModelConfig
    revision: str | None = None  # the hub's commit
    fingerprint: str | None = None  # a hash of the folder's files
    weights_on_hub: tuple[str, ...] = ()  # the files of weights, if they were not at hand

    @classmethod
    def find(cls, model: PathLike, revision: str | None) -> "Checkpoint":
        """Read a model's configuration. The weights of a model on the hub are fetched later."""
        source = str(model)
        folder = Path(model)
        if folder.is_dir() and revision:
            raise UsageError(f"{model} is a folder, and only a model on the hub has revisions")
        with _loading(source, revision):
            if folder.is_dir():
                config = _config(folder)
                files = sorted(file for file in folder.iterdir() if file.suffix in _MODEL_ENDINGS)
                return cls(source, folder.resolve().name, folder, config, fingerprint=content_digest(files))
            if snapshot := _whole_snapshot(source, revision):
                return cls(source, source, snapshot, _config(snapshot), snapshot.name)
            snapshot, weights = _fetch_small_files(source, revision)
            return cls(source, source, snapshot, _config(snapshot), snapshot.name, weights_on_hub=weights)

    def download_text(self) -> str | None:
        """Say what is still to be downloaded, and where it will go."""
        from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

        if not self._lacking:
            return None
        with self.loading():
            urls = [hf_hub_url(self.source, file, revision=self.revision) for file in self._lacking]
            size = sum(get_hf_file_metadata(url).size or 0 for url in urls)
        return f"{self.source} ({size_text(size)}) from the Hugging Face hub into {constants.HF_HUB_CACHE}"

    def fetch_weights(self) -> None:
        """Download the weights, unless they are at hand."""
        if not self._lacking:
            return
        from huggingface_hub import hf_hub_download

        inform(f"downloading {self.download_text()}")
        with self.loading():
            for file in self._lacking:
                hf_hub_download(self.source, file, revision=self.revision)

    def load(self, kind: Any, **options: object) -> Any:
        """Load a configuration, a tokenizer or a network. No code from the model's files is run."""
        with self.loading():
            return kind.from_pretrained(
                self.folder, local_files_only=True, trust_remote_code=False, **options
            )

    def tensors(self) -> dict[str, Callable[[], "Tensor"]]:
        """Map the name of each of the weights to a function that reads it. No code from the files is run."""
        import torch
        from safetensors import safe_open

        readers: dict[str, Callable[[], Tensor]] = {}
        for name in _weight_files(self.folder, lambda file: (self.folder / file).exists()):
            if name.endswith(".safetensors"):
                file: Any = safe_open(self.folder / name, "pt")
                readers |= {key: partial(file.get_tensor, key) for key in file.keys()}  # noqa: SIM118
            else:
                held = torch.load(self.folder / name, map_location="cpu", weights_only=True)
                readers |= {key: partial(held.pop, key) for key in held}
        return readers

    def incomplete(self, missing: Sequence[str]) -> ProgramError:
        return ProgramError(f"the model {self.source} is incomplete: it lacks the weights {some(missing, 2)}")

    def loading(self) -> AbstractContextManager[None]:
        """Return a context in which any library's error becomes one that names the model."""
        return _loading(self.source, self.revision)

    @property
    def _lacking(self) -> list[str]:
        return [file for file in self.weights_on_hub if not (self.folder / file).exists()]


def _config(folder: Path) -> ModelConfig:
    return cast(ModelConfig, dict(json.loads((folder / "config.json").read_bytes())))


def _weight_files(folder: Path, exists: Callable[[str], bool]) -> Collection[str]:
    """Name the files that hold one copy of the weights. An index must be in the folder."""
    first = next(filter(exists, _WEIGHT_FILES), None)
    if first is None or not first.endswith(".json"):
        return [first] if first else []
    return sorted(set(json.loads((folder / first).read_bytes())["weight_map"].values()))


def _whole_snapshot(name: str, revision: str | None) -> Path | None:
    """Return the model's folder in the hub's cache, if nothing is missing from it. The hub is not asked."""
    from huggingface_hub import try_to_load_from_cache

    config_file = try_to_load_from_cache(name, "config.json", revision=revision)
    if not isinstance(config_file, str):
        return None
    folder = Path(config_file).parent

    def exists(file: str) -> bool:
        return (folder / file).exists()

    weights = _weight_files(folder, exists)
    return folder if weights and all(map(exists, weights)) and any(map(exists, _VOCABULARY_FILES)) else None


def _fetch_small_files(name: str, revision: str | None) -> tuple[Path, tuple[str, ...]]:
    """Download all but the weights. Return the folder, and the names of the weights' files."""
    from huggingface_hub import HfApi, snapshot_download

    # This request fails at once without a network, where a download would try again and again.
    listing = HfApi().model_info(name, revision=revision, timeout=_HUB_SECONDS)
    files = {file.rfilename for file in listing.siblings or ()}
    folder = Path(str(snapshot_download(name, revision=revision, allow_patterns=list(_SMALL_FILES))))
    return folder, tuple(_weight_files(folder, files.__contains__))


@contextmanager
def _loading(source: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client, the JSON parser and safetensors each have their own
        if isinstance(error, SspEncodeError) or is_out_of_memory(error):
            raise
        from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError

        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        if any(
            word in f"{type(error).__name__} {cause}".lower() for word in ("connect", "offline", "timeout")
        ):
            pinned = f" --revision {revision}" if revision else ""
            cause = (
                "it is not on this machine, and the hub cannot be reached; "
                f"fetch it where you are online, with `hf download {source}{pinned}`"
            )
        elif isinstance(error, HFValidationError | RepositoryNotFoundError) and not isinstance(
            error, GatedRepoError
        ):
            cause = "there is no such folder, and the hub has no such model that you may read"
        raise ProgramError(f"the model {source} cannot be loaded: {cause}") from None
