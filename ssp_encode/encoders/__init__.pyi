from .transformer import WindowEncoder as WindowEncoder
