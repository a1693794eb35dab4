"""The runs that several measurements ask, trained when they are missing or out of date."""

import synthetic
from harness import WORKSPACE, forget

from cmf import Run, load_run, train


def run_of(corpus: str, name: str, **settings: object) -> Run:
    if WORKSPACE.is_taken("run", name) and not load_run(name).is_current:
        forget("run", name)
    return load_run(name) if WORKSPACE.is_taken("run", name) else train(corpus, name=name, **settings)


def large_run() -> Run:
    return run_of(synthetic.ensure(WORKSPACE, 1.03).name, "large")
