import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = ["spec", "engine", "simulator", "conformance", "cli"]
FILES = {
    ".".join(("pregelsim", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__"): path
    for layer in LAYERS
    for path in (ROOT / layer).rglob("*.py")
}


def imports_of(module):
    path = FILES[module]
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                yield f"{source}.{alias.name}" if f"{source}.{alias.name}" in FILES else source


IMPORTS = {module: set(imports_of(module)) for module in FILES}


def layer_of(module):
    return LAYERS.index(module.split(".")[1])


def test_a_layer_imports_only_those_below_it():
    upward = [
        (module, used)
        for module in FILES
        for used in IMPORTS[module] & FILES.keys()
        if layer_of(used) > layer_of(module)
    ]
    assert upward == []


def test_no_modules_import_each_other():
    order = list(
        TopologicalSorter({module: used & FILES.keys() for module, used in IMPORTS.items()}).static_order()
    )
    assert len(order) == len(FILES)


@pytest.mark.parametrize("outside", ["asyncio", "threading", "time", "random", "os", "io", "pathlib"])
def test_the_reference_engine_has_no_io_threads_clock_or_randomness(outside):
    assert [module for module in FILES if layer_of(module) <= 1 and outside in IMPORTS[module]] == []
