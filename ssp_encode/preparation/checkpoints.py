"""Where a language model's files are: in a folder, or at one revision on the Hugging Face hub."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict, cast

from ssp_encode._util.cache import content_digest
from ssp_encode._util.messages import inform
from ssp_encode._util.types import PathLike
from ssp_encode.errors import ProgramError, UsageError

_WEIGHT_FILES = (
    "model.safetensors", "pytorch_model.bin", "model.safetensors.index.json", "pytorch_model.bin.index.json",
)  # fmt: skip
_MODEL_ENDINGS = (".safetensors", ".bin", ".json", ".txt", ".model")


class ModelConfig(TypedDict, total=False):
    """The keys of a model's config.json that tell its family."""

    model_type: str
    architectures: list[str]
    feed_forward_proj: str
    vocab_size: int


@dataclass(frozen=True)
class Checkpoint:
    """A model's files, and what tells them from any others."""

    source: str  # the folder, or the name on the hub
    name: str
    config: ModelConfig
    revision: str | None = None  # the hub's commit
    fingerprint: str | None = None  # a hash of the folder's files

    @classmethod
    def find(cls, model: PathLike, revision: str | None) -> "Checkpoint":
        """Read a model's configuration. The weights of a model on the hub are fetched later."""
        from transformers.utils import cached_file

        source = str(model)
        folder = Path(model)
        if folder.is_dir() and revision:
            raise UsageError(f"{model} is a folder, and only a model on the hub has revisions")
        is_at_hand = folder.is_dir() or _is_downloaded(source, revision)
        if not is_at_hand:
            _announce_download(source, revision)
        with _loading(source, revision):
            config_file = Path(str(cached_file(source, "config.json", revision=revision)))
            config = cast(ModelConfig, dict(json.loads(config_file.read_bytes())))
        if not folder.is_dir():
            return cls(source, source, config, revision=config_file.parent.name)
        files = sorted(file for file in folder.iterdir() if file.suffix in _MODEL_ENDINGS)
        return cls(source, folder.resolve().name, config, fingerprint=content_digest(files))

    def load(self, kind: Any, **options: object) -> Any:
        """Load a configuration, a tokenizer or a network. No code from the model's files is run."""
        with _loading(self.source, self.revision):
            return kind.from_pretrained(
                self.source, revision=self.revision or "main", trust_remote_code=False, **options
            )


def _is_downloaded(name: str, revision: str | None) -> bool:
    from huggingface_hub import try_to_load_from_cache

    with _loading(name, revision):
        return any(
            isinstance(try_to_load_from_cache(name, file, revision=revision), str) for file in _WEIGHT_FILES
        )


def _announce_download(name: str, revision: str | None) -> None:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    if constants.HF_HUB_OFFLINE:
        return
    size = ""
    with suppress(Exception):  # the download itself will name the fault
        weights = get_hf_file_metadata(hf_hub_url(name, _WEIGHT_FILES[0], revision=revision))
        size = f" ({weights.size / 1e6:,.0f} MB)" if weights.size else ""
    inform(f"downloading {name}{size} from the Hugging Face hub into {constants.HF_HUB_CACHE}")


@contextmanager
def _loading(source: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client, the JSON parser and safetensors each have their own
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
        if "connect" in cause or "offline" in cause.lower():
            pinned = f" --revision {revision}" if revision else ""
            cause = (
                "it is not on this machine, and the hub cannot be reached; "
                f"fetch it where you are online, with `hf download {source}{pinned}`"
            )
        raise ProgramError(f"the model {source} cannot be loaded: {cause}") from None
