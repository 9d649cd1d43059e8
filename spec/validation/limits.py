"""The largest input that is accepted. docs/files.md states each."""

MAX_NODES = 100_000
MAX_NESTING = 16
MAX_STEPS = 1_000_000
MAX_SLEEP = 100
MAX_ATTEMPTS = 8
MAX_OPS = 1_000
