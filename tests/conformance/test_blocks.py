import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from pregelsim.conformance import fuzz, replay

ENGINE = "mutant:writes-leak-to-siblings"
SUITE = f"""
from pregelsim.conformance import seed_tests

test_broken = seed_tests({ENGINE!r}, runs=120, block=30)
test_excused = seed_tests({ENGINE!r}, runs=120, block=60, baseline="baseline.json")
test_sound = seed_tests("reference", runs=20, block=15)
"""
# execnet's own socket server, on a port that the system picks.
SERVER = """
from execnet.gateway_base import get_execmodel
from execnet.script import socketserver as server
server.execmodel = get_execmodel("thread")
listener = server.bind_and_listen(("127.0.0.1", 0), server.execmodel)
print(listener.getsockname()[1], flush=True)
server.startserver(listener)
"""


@contextmanager
def socket_worker(project, folder):
    """Like another machine, it has a checkout of its own."""
    shutil.copytree(project, folder)
    with subprocess.Popen([sys.executable, "-c", SERVER], cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            yield f"--tx=socket=127.0.0.1:{int(server.stdout.readline())}//chdir={folder}"
        finally:
            server.kill()


def test_blocks_on_two_socket_workers_come_back_as_one_finding_for_each_cause(tmp_path, tmp_path_factory):
    alone = fuzz(ENGINE, seed=0, runs=120, jobs=1, baseline=tmp_path / "baseline.json", accept=True)
    (tmp_path / "test_engine.py").write_text(SUITE)
    remote = tmp_path_factory.mktemp("remote")
    with ExitStack() as stack:
        workers = [stack.enter_context(socket_worker(tmp_path, remote / name)) for name in "ab"]
        command = [sys.executable, "-m", "pytest", "-v", "--dist=load", *workers, "--pregelsim-out=merged"]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "4 failed, 4 passed" in done.stdout, done.stdout + done.stderr
    assert set(re.findall(r"\[(gw\d)\].* FAILED", done.stdout)) == {"gw0", "gw1"}
    merged = re.findall(r"^(?:MUST|SHOULD) (\S+), hits: (\d+)$", done.stdout, re.MULTILINE)
    assert sorted(clause for clause, _ in merged) == sorted(each.clause for each in alone.findings)
    assert sum(int(hits) for _, hits in merged) == sum(each.hits for each in alone.findings)
    files = list((tmp_path / "merged").iterdir())
    assert len(files) == len(merged)
    assert all(replay(file).failed for file in files)
