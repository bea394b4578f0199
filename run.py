"""Run a command in the project's locked environment, setting that up first if need be.

python3 run.py dbt build
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def find_uv() -> str:
    """uv goes into an environment of its own, since many systems forbid a global pip install."""
    scripts = ROOT / ".uv" / ("Scripts" if os.name == "nt" else "bin")
    if not shutil.which("uv", path=scripts):
        venv.create(ROOT / ".uv", with_pip=True)
        subprocess.run([scripts / "python", "-m", "pip", "install", "--quiet", "uv"], check=True)
    return str(scripts / "uv")


if __name__ == "__main__":
    # On a Python that the dependencies don't support yet, uv finds or fetches one that they do.
    python = ["--python", sys.executable] if sys.version_info < (3, 15) else []
    command = [find_uv(), "run", "--frozen", "--project", ROOT, *python, *sys.argv[1:]]
    sys.exit(subprocess.run(command, check=False).returncode)
