"""Blocks of seeds as pytest items, which pytest-xdist can spread over machines."""

import json
import shlex
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from ..spec.errors import BadInput
from ..spec.program import Program
from .causes import Cause, cause_of
from .engines import find_engine
from .files import Reproduction, prepare_folder, read_baseline
from .files.codec import from_data, to_text
from .findings import Finding, Grouping
from .fuzzing import StrPath, check_options, load_graph, rare_collections
from .seeds import Search, require_support, summarise_seed
from .triage import Triage


def seed_tests(
    engine: str,
    *,
    graph: Program | StrPath | None = None,
    seed: int = 0,
    runs: int = 1_000,
    block: int = 250,
    baseline: StrPath | None = None,
) -> Callable[..., None]:
    """A test function, to be given a name that starts with `test`. A block fails on a new MUST finding."""
    check_options(seed=seed, runs=runs)
    if block < 1:
        raise BadInput("a block must have at least one seed")
    blocks = [range(start, min(start + block, seed + runs)) for start in range(seed, seed + runs, block)]

    # One for all the blocks that a process runs, so that it shrinks each cause once.
    @cache
    def get_triage() -> Triage:
        triage = Triage(find_engine(engine), Search(engine, load_graph(graph)))
        if triage.search.program:
            require_support(triage.target, triage.search.program)
        for known in read_baseline(Path(baseline)).accepted if baseline else ():
            if triage.can_try(known):
                triage.accept(known)
        return triage

    @pytest.mark.parametrize("seeds", blocks, ids=[f"{each[0]}-{each[-1]}" for each in blocks])
    def test_seeds(seeds: range, request: Any) -> None:
        found = _search(get_triage(), seeds)
        for finding, hits in found:
            # As text, which is all that crosses to a remote controller unchanged.
            request.node.user_properties.append(("pregelsim", f"[{hits}, {to_text(finding.reproduction)}]"))
        if musts := [finding for finding, _ in found if finding.level == "MUST"]:
            pytest.fail(
                "\n".join(f"{each.clause}: {each.reproduction.message}" for each in musts), pytrace=False
            )

    return test_seeds


def summarise_blocks(handed_in: Iterable[str], out: StrPath) -> str:
    """The findings of all blocks, one for each engine and cause. Their files are written to `out`."""
    found = [
        (from_data(data, Reproduction, "a block's finding"), hits)
        for hits, data in map(json.loads, handed_in)
    ]
    prepare_folder(Path(out))
    by_engine: dict[str, Grouping] = {}
    for each, hits in sorted(found, key=lambda pair: (pair[0].engine, pair[0].seed, pair[0].clause)):
        grouping = by_engine.setdefault(each.engine, Grouping(Path(out)))
        grouping.add(cause_of(each.clause, each.symptom, each.case), each).hits += hits
    return "\n".join(
        f"{finding.level} {finding.clause}, hits: {finding.hits}\n"
        f"  {shlex.join(['pregelsim', 'replay', str(finding.file), '--engine', engine])}"
        for engine, grouping in by_engine.items()
        for finding in grouping.findings
    )


def _search(triage: Triage, seeds: range) -> list[tuple[Finding, int]]:
    """Counted at the end, since a finding can be taken over by a smaller one on the way."""
    causes: list[Cause] = []
    with rare_collections():
        for seed in seeds:
            for hit in summarise_seed(triage.target, triage.search, seed).hits:
                causes.append(triage.take(seed, hit).cause)
    owners = [triage.grouping.explaining(cause) for cause in causes]
    counts = [(each, sum(owner is each for owner in owners)) for each in triage.grouping.findings]
    return [(finding, hits) for finding, hits in counts if hits and not finding.accepted]
