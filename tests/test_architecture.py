"""No module is in an import cycle, and none hides an import of ours inside a function."""

import ast
from graphlib import TopologicalSorter

from support import ROOT

import cmf

PATHS = [*ROOT.glob("cmf/**/*.py"), *ROOT.glob("pages/*.py"), ROOT / "app.py"]
TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_bytes())
    for path in PATHS
}


def modules_named(node, is_registry=False):
    """By an import of any kind, or by a registry's entry."""
    if isinstance(node, ast.ImportFrom):
        inner = (f"{node.module}.{alias.name}" for alias in node.names)
        return {name if name in TREES else node.module for name in inner} & TREES.keys()
    if isinstance(node, ast.Import):
        return {alias.name for alias in node.names} & TREES.keys()
    if is_registry and isinstance(node, ast.Constant) and str(node.value).startswith("cmf."):
        return {node.value.partition(":")[0]} & TREES.keys()
    return set()


def test_there_is_no_cycle_even_through_the_registries():
    graph = {}
    for name, tree in TREES.items():
        is_registry = any("cmf.deferred" in modules_named(node) for node in ast.walk(tree))
        graph[name] = {other for node in ast.walk(tree) for other in modules_named(node, is_registry)}
    assert {"cmf.models.paper", "cmf.models.settings"} <= graph["cmf.models.registry"]
    assert len(list(TopologicalSorter(graph).static_order())) == len(TREES)


def test_our_own_modules_are_imported_at_the_top():
    hidden = [
        (name, node.lineno)
        for name, tree in TREES.items()
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef)
        for node in ast.walk(function)
        if isinstance(node, ast.Import | ast.ImportFrom) and modules_named(node)
    ]
    assert hidden == []


def test_no_module_hides_a_name_of_the_api():
    assert {f"cmf.{name}" for name in cmf.__all__}.isdisjoint(TREES)
