"""Write the demo's study and inputs, with the true values beside them."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import polars as pl

from mrp_warehouse.demo import census, surveys
from mrp_warehouse.demo.country import CITIZEN_SHARE, ISSUE_COEFFICIENTS, Country, simulate_country

SEED = 2012
GEOGRAPHIES = ("cd", "sldu")
PACKAGE_DIRECTORY = Path(__file__).parent


def write_demo(directory: Path) -> Path:
    """Write the demo into `directory`, and return the path of its study file.

    Existing files are rewritten only if this package's source has changed.
    """
    source = b"".join(path.read_bytes() for path in sorted(PACKAGE_DIRECTORY.glob("*.*")))
    version_path = directory / ".version"
    version = hashlib.sha256(source).hexdigest()
    if not (version_path.exists() and version_path.read_text() == version):
        rng = np.random.default_rng(SEED)
        country = simulate_country(rng)
        directory.mkdir(parents=True, exist_ok=True)
        _write_surveys(country, directory, rng)
        _write_geographies(country, directory)
        _write_truth(country, directory)
        shutil.copyfile(PACKAGE_DIRECTORY / "demo.yml", directory / "study.yml")
        version_path.write_text(version)
    return directory / "study.yml"


def _write_surveys(country: Country, directory: Path, rng: np.random.Generator) -> None:
    issues = list(ISSUE_COEFFICIENTS)
    phone_survey = surveys.format_labelled_survey(
        surveys.sample_respondents(country, 40_000, rng, logit_shift=0.08), issues[:5], rng
    )
    phone_survey.write_csv(directory / "simulated_phone_2016.tsv", separator="\t")
    for year, size, logit_shift, asked_issues in [
        (2018, 36_000, 0.0, issues),
        (2020, 34_000, -0.08, [*issues[:3], issues[5]]),
    ]:
        respondents = surveys.sample_respondents(country, size, rng, logit_shift)
        surveys.format_ces_survey(respondents, year, asked_issues, rng).write_csv(
            directory / f"simulated_ces_{year}.csv"
        )
    turnout = surveys.format_cps_survey(surveys.sample_respondents(country, 60_000, rng), 2020, rng)
    turnout.write_parquet(directory / "simulated_cps_2020.parquet")


def _write_geographies(country: Country, directory: Path) -> None:
    country.states.drop("is_territory").write_csv(directory / "simulated_states.csv")
    for geography in GEOGRAPHIES:
        acs_directory = directory / f"simulated_acs_{geography}"
        acs_directory.mkdir(exist_ok=True)
        for name, table in census.build_acs_tables(country, geography):
            table.write_csv(acs_directory / f"{name}.csv")
        census.build_geocorr_table(country, geography).write_csv(
            directory / f"simulated_geocorr_{geography}.csv"
        )
        census.compute_past_results(country, geography).write_csv(
            directory / f"simulated_results_{geography}.csv"
        )
        land = census.sum_by_area(
            country, geography, {"land_area": country.blocks["land_area"].to_numpy()}
        )
        areas = census.compute_area_means(country, geography, ["share_urban"]).join(
            land, on="area_id", maintain_order="left"
        )
        # The District of Columbia has no voting seat.
        seats = (pl.col("area_id") != "1198").cast(int)
        areas.with_columns(seats=seats).write_csv(
            directory / f"simulated_areas_{geography}.csv", float_precision=4
        )


def _write_truth(country: Country, directory: Path) -> None:
    citizens = country.adults * CITIZEN_SHARE
    counts = {name: country.count_positive(country.adults, name) for name in ISSUE_COEFFICIENTS} | {
        "adults": country.adults.sum(axis=1),
        "citizens": citizens.sum(axis=1),
        "voters": country.count_positive(citizens, "turnout"),
        "democratic": country.count_positive(citizens, "turnout", "vote"),
    }
    election = {
        "turnout": pl.col("voters") / pl.col("citizens"),
        "vote_share": pl.col("democratic") / pl.col("voters"),
    }
    for geography in GEOGRAPHIES:
        sums = census.sum_by_area(country, geography, counts)
        truth = sums.select(
            "area_id", pl.col(list(ISSUE_COEFFICIENTS)) / pl.col("adults"), **election
        )
        truth.write_csv(directory / f"truth_{geography}.csv", float_precision=5)
    states = (
        sums.group_by(state=pl.col("area_id").str.head(2))
        .agg(pl.col(list(counts)).sum())
        .sort("state")
    )
    states.select("state", **election).write_csv(
        directory / "simulated_state_results.csv", float_precision=5
    )
