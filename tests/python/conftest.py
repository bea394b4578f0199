import os
import shutil
from pathlib import Path

import pytest
from building import run
from documented_keys import check_documented_keys


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("MRP_TEST_DATA"):
        pytest.skip("MRP_TEST_DATA does not name the folder of real data")
    return Path(os.environ["MRP_TEST_DATA"]).absolute()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One folder for a module's build, with a space in its name.

    Each feature's tables have rows only in its own tests, so their keys are checked here.
    """
    directory = tmp_path_factory.mktemp("my study")
    yield directory
    for build_file in directory.rglob("mrpw_build.duckdb"):
        check_documented_keys(build_file)


@pytest.fixture(scope="session")
def workplace(tmp_path_factory):
    return tmp_path_factory.mktemp("my work")


@pytest.fixture(scope="session")
def starter(workplace, tmp_path_factory):
    """What `mrpw init` writes, built as it is. Tests that change it work on `copy`."""
    folder = tmp_path_factory.mktemp("my starter")
    run("mrpw", "init", ".", cwd=workplace).succeeded()
    build = run(
        "mrpw", "build", "study.yml", cwd=workplace, out=folder / "warehouse", cold=True
    ).succeeded()
    shutil.copytree(workplace, folder, dirs_exist_ok=True)
    return build


@pytest.fixture
def copy(starter, workplace):
    """The starter as it was just after its build, in the same place, to be changed freely."""
    shutil.rmtree(workplace)
    return shutil.copytree(starter.out.parent, workplace)
