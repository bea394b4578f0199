"""What `mrpw init` writes: a commented study with small simulated inputs."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from mrp_warehouse.config.json_schema import build_study_json_schema
from mrp_warehouse.demo import census, surveys
from mrp_warehouse.demo.country import (
    EDUCATION,
    EDUCATIONS,
    RACE,
    RACES,
    SEX,
    SEXES,
    Country,
    simulate_country,
)
from mrp_warehouse.demo.writer import PACKAGE_DIRECTORY, SEED, write_demo
from mrp_warehouse.errors import InputError, format_values


def write_starter(directory: Path, full_demo: bool = False) -> Path:
    """Write a study and its inputs into `directory`, and return the path of the study file.

    Args:
        full_demo: Write the demo of the whole country instead of the five-state study.

    Raises:
        InputError: If an existing file would be overwritten.
    """
    with TemporaryDirectory() as temporary_directory:
        if full_demo:
            write_demo(Path(temporary_directory))
        else:
            _write_small_study(Path(temporary_directory))
        Path(temporary_directory, "study.schema.json").write_text(
            json.dumps(build_study_json_schema(), indent=1)
        )
        paths = sorted(Path(temporary_directory).glob("[!.]*"))
        if conflicts := [path.name for path in paths if (directory / path.name).exists()]:
            raise InputError(
                f"{directory} already has {format_values(conflicts)}. Choose another directory."
            )
        directory.mkdir(parents=True, exist_ok=True)
        for path in paths:
            shutil.move(path, directory / path.name)
    return directory / "study.yml"


def _write_small_study(directory: Path) -> None:
    rng = np.random.default_rng(SEED)
    country = simulate_country(rng, postal_codes=("AZ", "CO", "NM", "NV", "UT"))
    respondents = surveys.sample_respondents(country, 3000, rng)
    surveys.format_labelled_survey(
        respondents, ["minimum_wage", "environment_first"], rng
    ).write_csv(directory / "survey.csv")
    _write_frame(country, directory)
    _write_areas(country, directory)
    shutil.copyfile(PACKAGE_DIRECTORY / "starter.yml", directory / "study.yml")


def _write_frame(country: Country, directory: Path) -> None:
    sums = census.sum_by_area(
        country, "cd", {str(cell): counts for cell, counts in enumerate(country.adults.T)}
    )
    area, cell = np.indices((sums.height, len(RACE))).reshape(2, -1)
    frame = {
        "district": sums["area_id"][area],
        "sex": np.array(SEXES)[SEX[cell]],
        "race": np.array([*RACES[:3], "other", "other"])[RACE[cell]],
        "education": np.array(EDUCATIONS)[EDUCATION[cell]],
    }
    counts = pl.DataFrame(frame).with_columns(
        count=sums.drop("area_id").to_numpy().ravel().astype(int)
    )
    counts.group_by(list(frame), maintain_order=True).sum().write_csv(directory / "frame.csv")


def _write_areas(country: Country, directory: Path) -> None:
    """Write the districts' covariates, their past results, and the ZIP code crosswalk."""
    areas = census.compute_area_means(country, "cd", ["median_income", "share_urban"]).rename(
        {"area_id": "district"}
    )
    state = (
        pl.col("district").str.head(2).replace_strict(dict(country.states["fips", "postal"].rows()))
    )
    name = "Simulated " + state + "-" + pl.col("district").str.tail(2)
    areas.with_columns(pl.col("median_income").cast(int), state=state, name=name).write_csv(
        directory / "areas.csv"
    )
    census.compute_past_results(country, "cd").rename({"area_id": "district"}).write_csv(
        directory / "results.csv"
    )
    intersections = country.blocks.group_by(
        "zip", district=pl.col("state") + pl.col("cd"), maintain_order=True
    )
    intersections.agg(population=pl.col("adults").sum().cast(int)).write_csv(
        directory / "crosswalk.csv"
    )
