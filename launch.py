"""Set everything up in .venv, then start the app or run the tests. It needs nothing but Python.

python launch.py         starts the app; further arguments go to `cmf app`
python launch.py test    runs the tests; further arguments go to pytest
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = str(ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def install(target: str) -> None:
    """Once for each target, and again when the dependencies change."""
    stamp = ENVIRONMENT / f"installed{target}"
    wanted = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing into .venv; this takes a few minutes, once.", flush=True)
    if not shutil.which("pip", path=Path(PYTHON).parent):
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "--editable", target], cwd=ROOT, check=True)
    stamp.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit("CMF Explorer needs Python 3.11, 3.12 or 3.13.")
    if arguments[:1] not in (["test"], ["install"]):
        install(".")
        return subprocess.call([PYTHON, "-m", "cmf", "app", *arguments])
    install(".[dev]")
    if not any(map(shutil.which, BROWSERS)):
        subprocess.call([PYTHON, "-m", "playwright", "install", "chromium"])  # without one, the browser tests skip
    return (
        subprocess.call([PYTHON, "-m", "pytest", "-n", "2", *arguments[1:]], cwd=ROOT) if arguments[0] == "test" else 0
    )


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except subprocess.CalledProcessError:
        sys.exit("The installation failed; the reason is above.")
