from pathlib import Path

import pytest

from pregelsim.conformance import replay


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).with_name("regressions").iterdir()), ids=lambda file: file.stem
)
def test_a_finding_on_the_reference_stays_fixed(file):
    again = replay(file)
    assert (again.engine, again.violations, again.unmatched) == ("reference", [], 0)
