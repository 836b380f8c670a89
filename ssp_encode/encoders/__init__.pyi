from .chain_dataset import Batch as Batch
from .chain_dataset import ChainDataset as ChainDataset
from .transformer import WindowEncoder as WindowEncoder
