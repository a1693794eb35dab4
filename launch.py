"""Set everything up in .venv, then start the app or run the tests. It needs nothing but some Python with pip, or uv.

python launch.py            starts the app; further arguments go to `cmf app`
python launch.py test       runs the tests; further arguments go to pytest
python launch.py install    only installs, with the tools for development
python launch.py lock       writes constraints.txt anew, with the newest versions that fit
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OWN_UV = ROOT / ".venv-uv"  # where uv goes, if the machine has none
FITTING_PYTHONS = ">=3.11,<3.14"  # gensim has no wheel for 3.14
OWN_INDEX = "If pip uses a mirror here, uv does not know of it: set UV_DEFAULT_INDEX to the same address."
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def uv(*arguments: str | Path) -> None:
    search_path = os.pathsep.join([os.environ.get("PATH", ""), str(OWN_UV / "bin")])
    if not shutil.which("uv", path=search_path):
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", OWN_UV, "uv"], check=True)
    command = [shutil.which("uv", path=search_path) or "uv", "--quiet", *arguments]
    environment = {"UV_SYSTEM_CERTS": "1", **os.environ}  # so that it trusts a company's proxy
    subprocess.run(command, cwd=ROOT, env=environment, check=True)


def install(target: str) -> None:
    """Once for each target, and again when the dependencies change. uv finds or fetches a Python that fits."""
    stamp = ENVIRONMENT / f"installed{target}"
    wanted = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "constraints.txt", "pyproject.toml"))
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing into .venv, once.", flush=True)
    if not PYTHON.exists():
        this_one_fits = (3, 11) <= sys.version_info[:2] <= (3, 13)
        interpreter = sys.executable if this_one_fits else FITTING_PYTHONS
        uv("venv", "--seed", "--allow-existing", "--python", interpreter, ENVIRONMENT)
    uv(
        "pip",
        "install",
        "--python",
        PYTHON,
        "--compile-bytecode",
        "--constraints",
        "constraints.txt",
        "--editable",
        target,
    )
    stamp.write_bytes(wanted)


def lock() -> None:
    for_every_system = ["--universal", "--python-version", "3.11", "--extra", "dev"]
    plain = ["--no-header", "--no-annotate", "--output-file", "constraints.txt"]
    uv("pip", "compile", "--upgrade", *for_every_system, *plain, "pyproject.toml")


def main(arguments: list[str]) -> int:
    command = arguments[0] if arguments else ""
    if command == "lock":
        lock()
        return 0
    if command not in ("test", "install"):
        install(".")
        return subprocess.call([PYTHON, "-m", "cmf", "app", *arguments])
    install(".[dev]")
    if not any(map(shutil.which, BROWSERS)):
        subprocess.call([PYTHON, "-m", "playwright", "install", "chromium"])  # without one, the browser tests skip
    if command == "install":
        return 0
    return subprocess.call([PYTHON, "-m", "pytest", "-n", "2", *arguments[1:]], cwd=ROOT)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except subprocess.CalledProcessError:
        sys.exit(f"The installation failed; the reason is above. {OWN_INDEX}")
