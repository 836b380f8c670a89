"""The families of protein language models, and how each of them is fed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from ssp_encode._util.messages import some
from ssp_encode.errors import UsageError
from ssp_encode.preparation.checkpoints import ModelConfig

_LARGEST_VOCABULARY = 1_000  # a model of human language has tens of thousands of tokens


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
    prefix: str = ""  # a token that says what the model is to do
    leading_tokens: int = 1  # before the first residue; one more token follows the last
    longest: int = 2046  # residues that are shown at once
    network_options: Mapping[str, object] = field(default_factory=dict)
    tokenizer_options: Mapping[str, object] = field(default_factory=dict)

    def text(self, sequence: str) -> str | list[str]:
        """Write residues as the family's tokenizer expects them."""
        spelt = self.spelling(sequence.translate(dict.fromkeys(self.read_as_x.encode(), "X")))
        return f"{self.prefix} {spelt}" if self.prefix else spelt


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
# Only its vocabulary, which holds the prefix, tells ProstT5 from ProtT5.
PROST_T5 = replace(PROT_T5, name="ProstT5", prefix="<AA2fold>", read_as_x="UZOBJ*", leading_tokens=1)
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
FAMILIES = (ESM, ESM_C, PROT_T5, PROST_T5, ANKH, PROT_BERT)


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
