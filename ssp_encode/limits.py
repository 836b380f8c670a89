"""Limits, well above real use, that turn a runaway input into a quick refusal."""

CHAIN_LENGTH = 100_000
WINDOW = 201
ID_LENGTH = 1_000
FEATURES = 4_096  # of one encoder and window in a ranking; the moments grow with its square
TRACK_WIDTH = 65_536
LINE_BYTES = 16 << 20
TEXT_BYTES = 1 << 30  # of one text file, unpacked
LINES = 20_000_000  # of one text file
ARRAY_BYTES = 32 << 30  # of one .npy file or archive, which is read bit by bit
# Values that a stage learns from, or whose associations are measured; the cost grows with its square or cube.
MIXED_COLUMNS = 5_120
SEARCHED_CHAINS = 1 << 25  # of one search for homologues, which numbers them in so many bits
TABLE_COLUMNS = 100_000
TARGET_CLASSES = 32
SHEET_CELLS = 20_000_000
CLASSES = 1_000  # of a plain table
# A column's largest size must lie between these, unless it is 0, so that float32 holds it with room to spare.
LARGEST_VALUE = 1e30
SMALLEST_VALUE = 1e-30

SEEDS = 100  # of one setting in a benchmark; all its models are held at once
CHAINS_ON_A_PAGE = 5_000  # of `predict --report`
