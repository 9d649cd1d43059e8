"""The files that users keep: reproductions, baselines and graphs. They are data, and run no code."""

from .formats import FORMAT, Baseline, Reproduction, read_baseline, read_graph, read_reproduction, write_file
from .storage import prepare_folder, write_atomically

__all__ = [
    "FORMAT",
    "Baseline",
    "Reproduction",
    "prepare_folder",
    "read_baseline",
    "read_graph",
    "read_reproduction",
    "write_atomically",
    "write_file",
]
