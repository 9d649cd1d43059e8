"""A PostgreSQL server of one's own, in a temporary folder, that listens only on a socket there."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def find_programs():
    """The folder with `initdb` and `pg_ctl`, or None. Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


@contextmanager
def local_postgres():
    """Gives the server's URI."""
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    # Not under TMPDIR, which that user may be unable to enter, and which may be too long for a socket.
    with tempfile.TemporaryDirectory(prefix="postgres-", dir="/tmp") as folder:

        def run(program, *arguments):
            command = [find_programs() / program, "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        options = f"-k {folder} -p 5432 -c listen_addresses= -c fsync=off"
        run("pg_ctl", "start", "--wait", f"--log={folder}/log", f"--options={options}")
        try:
            yield f"postgresql://postgres@/postgres?host={folder}&port=5432"
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
