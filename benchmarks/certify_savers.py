"""Certifies LangGraph's SQLite and Postgres savers, and the broken ones, from examples/savers/.

    python benchmarks/certify_savers.py [--runs N]

It starts a PostgreSQL server of its own. Exits with 1 if a broken saver passes or an official one fails.
"""

import argparse
import os
import sys
import time
from pathlib import Path

from pregelsim.conformance import certify
from pregelsim.conformance.loading import load_object

FOLDER = Path(__file__).resolve().parents[1] / "examples" / "savers"
OFFICIAL = [f"official.py:{name}" for name in ("sqlite", "async_sqlite", "postgres", "async_postgres")]
BROKEN = ["broken.py:LosesUpdates", "broken.py:DropsResumes"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, help="seeds for each interface (default: that of certify)")
    runs = parser.parse_args().runs
    surprises = 0
    with load_object(f"{FOLDER}/local_postgres.py:local_postgres")() as uri:
        os.environ["POSTGRES_URI"] = uri
        for saver in OFFICIAL + BROKEN:
            began = time.process_time()
            certificate = certify("langgraph", saver=f"{FOLDER}/{saver}", runs=runs, out="findings")
            failed = [clause for clause, status in certificate.clauses.items() if status == "fail"]
            surprises += certificate.failed != (saver in BROKEN)
            print(
                f"{saver:<28} {certificate.cases + certificate.runs:>5} runs"
                f" {time.process_time() - began:>5.0f} CPU s  digest {certificate.digest}"
                f"  fails: {', '.join(failed) or 'nothing'}",
                flush=True,
            )
    return int(surprises > 0)


if __name__ == "__main__":
    sys.exit(main())
