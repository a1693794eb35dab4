"""What the app says of jobs and failures."""

import re
import time

import pytest
from support import ROOT

from cmf.errors import CmfError
from cmf.ui.kit.wording import for_the_page
from cmf.workspace import jobs
from cmf.workspace.tasks import Import, Train


def test_no_flag_in_any_message_reaches_a_page():
    sources = [path for path in (ROOT / "cmf").rglob("*.py") if not {"cli", "ui"} & {*path.relative_to(ROOT).parts}]
    flags = {flag for path in sources for flag in re.findall(r" (--[a-z][a-z-]+)", path.read_text(encoding="utf-8"))}
    assert "--max-entities" in flags
    assert [flag for flag in flags if "--" in for_the_page(f"It's too large. Pass {flag} NAME, or don't.")] == []
    message = "'a --b' does not fit. Pass --allow-partial, or lower --dimensions."
    assert (
        for_the_page(message)
        == "'a --b' does not fit. Choose “Take what is whole of a damaged file”, or lower “Dimensions”."
    )


def left_as(status, workspace, task, uploads=None):
    job = jobs.create(workspace, task, uploads or {})
    jobs.State(status=status, since=time.time()).write(job.folder)
    return job


def test_a_retry_replaces_the_failure_but_not_work_that_can_be_resumed(workspace):
    left_as("failed", workspace, Import(name="a"), {"a.csv": b"bad"})
    left_as("failed", workspace, Import(name="b"), {"b.csv": b"bad"})
    left_as("failed", workspace, Train(settings={"dimensions": 4000}))
    kept = [
        left_as("cancelled", workspace, Train(settings={"epochs": 99})),
        left_as("done", workspace, Import(name="a"), {"fixed.csv": b"good"}),
        left_as("done", workspace, Import(name="renamed"), {"b.csv": b"good"}),
        left_as("done", workspace, Train()),
    ]
    assert [job.folder for job in jobs.listing(workspace)] == [job.folder for job in kept]


def test_an_upload_that_is_under_way_is_not_imported_twice(workspace):
    first = left_as("starting", workspace, Import(name="a"), {"a.csv": b"x,y"})
    try:
        assert jobs.submit(workspace, Import(name="a"), {"a.csv": b"x,y"}).folder == first.folder
        with pytest.raises(CmfError, match="under way with other files"):
            jobs.submit(workspace, Import(name="a"), {"a.csv": b"x,z"})
    finally:
        first.dismiss()
