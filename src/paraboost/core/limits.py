"""What we refuse as too large. docs/limits.md states the same figures."""

RECORDING_HOURS = 4
TABLE_ROWS = 1_000_000
CLASSES = 200
FOLDS = 1000
SYSTEMS_A_TASK = 200
MODELS = 1000
ROUNDS = 1_000_000
CONTEXT = 50
MODEL_UNPACKED_BYTES = 4 * 2**30
