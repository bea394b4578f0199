"""The project outside its checkout: as a wheel, and read by an older DuckDB."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from building import ROOT, environment, run


@pytest.fixture(scope="module")
def uv():
    if not (path := os.environ.get("UV") or shutil.which("uv")):
        pytest.skip("uv is not on the path")
    return path


def test_the_wheel_carries_the_dbt_project(uv, starter, tmp_path):
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site packages")
    (work := tmp_path / "my work").mkdir()
    options = {"cwd": work, "out": work / "warehouse", "PYTHONPATH": site, "cold": True}
    run("mrpw", "init", ".", **options).succeeded()
    build = run("mrpw", "build", "study.yml", **options).succeeded()
    assert (
        str(site).encode()
        in (work / "warehouse/.private/target/partial_parse.msgpack").read_bytes()
    )
    assert build.table("estimates").equals(starter.table("estimates"))
    assert build.table("data_quality").height == starter.table("data_quality").height


def test_package_imports_without_a_writable_cache_directory(tmp_path):
    """A file in place of each cache directory is unwritable for root too."""
    ignore = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(ROOT / "src/mrp_warehouse", tmp_path / "mrp_warehouse", ignore=ignore)
    for directory in [path for path in package.rglob("*") if path.is_dir()]:
        (directory / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    script = "import mrp_warehouse.api; print(mrp_warehouse.api.__file__)"
    variables = environment(HOME=home, XDG_CACHE_HOME=home, NUMBA_CACHE_DIR="", PYTHONPATH=tmp_path)
    result = subprocess.run(
        [sys.executable, "-c", script], env=variables, capture_output=True, text=True, check=False
    )
    assert result.stdout.startswith(str(package)), result.stderr


@pytest.mark.parametrize("version", ["1.2", "1.4"])
def test_a_duckdb_1_client_reads_the_tables_and_macros(uv, starter, version):
    sql = """
        select sum(estimate), sum(chance_above(draws, 0.7)), sum(interval_lower(draws, 0.5)),
            (select sd from combined_estimate('minimum_wage', 'district', ['0401', '0402'])),
            (select sd from area_difference('minimum_wage', 'district', '0401', '0402'))
        from estimates join estimate_draws using (question, area_id)"""
    script = "import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only=True); print(*c.sql(sys.argv[2]).fetchall()[0])"
    old = [
        uv,
        "run",
        "--quiet",
        "--no-project",
        "--isolated",
        "--python",
        sys.executable,
        "--with",
        f"duckdb=={version}.*",
    ]
    printed = subprocess.run(
        [*old, "python", "-c", script, starter.database, sql],
        capture_output=True,
        text=True,
        check=False,
    )
    assert list(map(float, printed.stdout.split())) == pytest.approx(starter.query(sql).row(0)), (
        printed.stderr
    )
