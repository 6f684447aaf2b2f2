"""Every limit on size, in one place. ``docs/limits.md`` lists them for users."""

MAX_FILE_BYTES = 8 * 2**30
MAX_VALUES = 2**29  # samples times channels of one recording held in memory: 4 GiB as float64
MAX_CHANNELS = 256
MAX_WINDOW = 2**24
MAX_ENTROPY_ORDER = 20  # 21! patterns no longer fit a 64-bit code
MAX_COMPONENTS = 64
MAX_MATLAB_DEPTH = 16
MAX_MATLAB_ITEMS = 100_000
MAX_UNPACKED_BYTES = 2 * 2**30  # of a model file or a workbook
MAX_JSON_BYTES = 256 * 2**20
MAX_INDEX_BYTES = 64 * 2**20
MAX_HEADER_LINES = 1000
