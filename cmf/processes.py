"""Starting one of our modules as a process that outlives this one."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil


def start_module(module: str, *arguments: str, log: IO[bytes] | None = None, is_urgent: bool = True) -> None:
    search_path = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    process = psutil.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=log or subprocess.DEVNULL,
        stderr=log or subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(search_path)},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    if not is_urgent:
        with suppress(psutil.Error):
            process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
