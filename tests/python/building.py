"""Run the commands as a user would, and read what they publish."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl
import yaml
from forking import CAN_FORK, run_forked

from mrp_warehouse.dbt.runner import PARTIAL_PARSE_FILE, copy_if_possible, get_parse_cache_path

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
SCRIPTS = Path(sys.executable).parent


@dataclass
class Build:
    code: int
    console: str
    out: Path

    @property
    def database(self):
        [path] = self.out.glob("*.duckdb")
        return path

    def query(self, sql):
        with duckdb.connect(self.database, read_only=True) as connection:
            return connection.sql(sql).pl()

    def table(self, name, **filters):
        table = self.query(f"select * from {name}")
        return table.filter(**filters) if filters else table

    def private(self, sql):
        with duckdb.connect(
            self.out / ".private" / "mrpw_build.duckdb", read_only=True
        ) as connection:
            return connection.sql(sql).pl()

    def line_with(self, *parts):
        lines = [line for line in self.console.splitlines() if all(part in line for part in parts)]
        assert lines, f"no line has {parts} in:\n{self.console}"
        return lines[0]

    def get_info_message(self, *parts):
        """Return the problem of severity `info` that has all of `parts`. Builds print none."""
        messages = self.private("select message from input_problems where severity = 'info'")
        return Build(self.code, "\n".join(messages["message"]), self.out).line_with(*parts)

    def succeeded(self):
        assert self.code == 0, self.console
        return self


def environment(**variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("MRP_")}
    # pytest already keeps every core busy, so a build's own workers would only add their start-up.
    variables = {"MRP_WORKERS": 1, "OPENBLAS_NUM_THREADS": 1} | variables
    return inherited | {name: str(value) for name, value in variables.items()}


def run(command, *arguments, out=None, cwd=None, cold=False, **variables):
    """`cold` starts a new Python, just as a user's shell does."""
    if CAN_FORK and command in ("mrpw", "dbt") and not cold:
        given = [*map(str, arguments)], environment(**variables), cwd or os.getcwd()
        return Build(*run_forked(command, *given), out)
    done = subprocess.run(
        [SCRIPTS / command, *map(str, arguments)],
        env=environment(**variables),
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    return Build(done.returncode, done.stdout, out)


def mrpw_build(study, out, data_dir=None, **variables):
    data = ["--data-dir", data_dir] if data_dir else []
    return run("mrpw", "build", study, "--out", out, *data, out=out, **variables)


def dbt_build(out, *arguments, **variables):
    # Parsing the project takes longer than most builds. dbt checks this copy before it trusts it.
    parsed = out / ".target" / PARTIAL_PARSE_FILE
    copy_if_possible(get_parse_cache_path(ROOT), parsed)
    private = ["--target-path", out / ".target", "--log-path", out / ".logs"]
    return run("dbt", "build", *private, *arguments, out=out, cwd=ROOT, MRP_OUT=out, **variables)


def write_study(folder, study, **files):
    """Files are named by keywords, with `_csv` for `.csv`; each is a table or its text."""
    for name, content in files.items():
        path = folder / ".".join(name.rsplit("_", 1))
        if isinstance(content, pl.DataFrame):
            content.write_csv(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    text = study if isinstance(study, str) else yaml.safe_dump(study, sort_keys=False)
    (folder / "study.yml").write_text(text, encoding="utf-8")
    return folder / "study.yml"


def read_text(path):
    return pl.read_csv(path, schema_overrides={"area_id": pl.String})
