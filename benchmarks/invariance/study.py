"""A study's data and layout, and how they are written as files."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import polars as pl
import yaml

PARTIES = ("dem", "rep")
SURVEY_VARIABLES = ("sex", "age", "education", "state", "past_vote", "week")
FRAME_VARIABLES = ("sex", "age", "education")
AREA_VARIABLES = ("state", "income", "urban")


@dataclass(frozen=True)
class InputFile:
    """A table. `rows` keeps the generator's column names, whatever the file calls them."""

    name: str
    rows: pl.DataFrame
    keys: dict[str, Any] = field(default_factory=dict)
    """Further keys of the file's entry in the study."""
    poll_column: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    """The stored names of columns, which the study maps back."""
    extension: str = "csv"
    separator: str = ","
    encoding: str = "utf-8"
    partition_column: str | None = None
    """If set, there is one file for each of its values, which only the file's name holds."""

    def get_header(self, column: str) -> str:
        return self.headers.get(column, column)

    def with_rows(self, rows: pl.DataFrame) -> Self:
        return replace(self, rows=rows)

    @property
    def path(self) -> str:
        partition = (
            f"/{{{self.get_header(self.partition_column)}}}" if self.partition_column else ""
        )
        return f"{self.name}{partition}.{self.extension}"


@dataclass(frozen=True)
class Study:
    features: frozenset[str]
    surveys: tuple[InputFile, ...]
    frame: InputFile
    area_files: tuple[InputFile, ...]
    results: InputFile
    covariate_names: dict[str, str] = field(default_factory=dict)
    """What the study calls each covariate, if not by the generator's name."""

    def map_surveys(self, function: Callable[[InputFile], InputFile]) -> Self:
        return replace(self, surveys=tuple(map(function, self.surveys)))

    def map_files(self, function: Callable[[InputFile], InputFile]) -> Self:
        return replace(
            self.map_surveys(function),
            frame=function(self.frame),
            area_files=tuple(map(function, self.area_files)),
            results=function(self.results),
        )


def write_study(study: Study, directory: Path) -> Path:
    """Write the input files and the study file to `directory`, and return the latter's path."""
    for file in (*study.surveys, study.frame, *study.area_files, study.results):
        _write_file(file, directory)
    path = directory / "study.yml"
    path.write_text(yaml.safe_dump(_build_spec(study), sort_keys=False), encoding="utf-8")
    return path


def _write_file(file: InputFile, directory: Path) -> None:
    parts = {file.path: file.rows}
    if file.partition_column:
        groups = file.rows.partition_by(file.partition_column, as_dict=True, include_key=False)
        parts = {f"{file.name}/{key}.{file.extension}": rows for (key,), rows in groups.items()}
    for name, rows in parts.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        table = rows.rename(file.headers, strict=False)
        if file.extension == "parquet":
            table.write_parquet(path)
        else:
            text = table.write_csv(separator=file.separator, decimal_comma=file.separator == ";")
            path.write_bytes(text.encode(file.encoding))


def _build_spec(study: Study) -> dict[str, Any]:
    features = study.features
    area_specs = [
        _build_file_spec(file, AREA_VARIABLES, study.covariate_names) for file in study.area_files
    ]
    geography = {
        "name": "district",
        "area": study.surveys[0].get_header("district"),
        "frame": _build_file_spec(study.frame, FRAME_VARIABLES)
        | {"count": study.frame.get_header("count")},
        "areas": area_specs[0] | {"name": study.area_files[0].get_header("name")},
        "covariates": area_specs[1:],
    }
    spec = {
        "name": "invariance",
        "simulated": True,
        "surveys": [_build_survey_spec(file) for file in study.surveys],
        "questions": [_build_question_spec(study, "policy", "Favor", "Oppose")],
        "geographies": [geography],
        "model": _build_model_spec(study),
    }
    if "subgroups" in features:
        geography["subgroups"] = ["education", *({"past_vote"} & features)]
    if "past_vote" in features:
        spec["modelled"] = {
            "past_vote": {
                "levels": [*PARTIES, "stayed_home"],
                "non_voters": "stayed_home",
                "known": _build_results_spec(study.results),
                "model": {"formula": "(1 | education) + (1 | age) + (1 | area)"},
            }
        }
    if "election" in features:
        spec["questions"].append(_build_question_spec(study, "intention", *PARTIES))
        spec["elections"] = [
            {
                "name": "forecast",
                "preference": "intention",
                "parties": list(PARTIES),
                "past": {"district": _build_results_spec(study.results)},
            }
        ]
    return spec


def _build_file_spec(
    file: InputFile, variables: tuple[str, ...], aliases: dict[str, str] | None = None
) -> dict[str, Any]:
    spec: dict[str, Any] = {"path": file.path}
    if variables != SURVEY_VARIABLES:
        spec["area"] = file.get_header("district")
    mapping = {
        (aliases or {}).get(name, name): file.get_header(name)
        for name in variables
        if name in file.rows.columns
    }
    mapping = {name: header for name, header in mapping.items() if name != header}
    return spec | file.keys | {"variables": mapping | file.keys.get("variables", {})}


def _build_survey_spec(file: InputFile) -> dict[str, Any]:
    spec = _build_file_spec(file, SURVEY_VARIABLES)
    spec |= {"name": file.name, "id": file.get_header("respondent")}
    if "weight" in file.rows.columns:
        spec["weight"] = file.get_header("weight")
    if file.poll_column:
        spec["poll"] = file.get_header(file.poll_column)
    return spec


def _build_question_spec(study: Study, name: str, positive: str, negative: str) -> dict[str, Any]:
    codes = {"positive": positive, "negative": negative}
    columns = {file.name: {"column": file.get_header(name), **codes} for file in study.surveys}
    return {"name": name, **codes, "surveys": columns}


def _build_results_spec(file: InputFile) -> dict[str, Any]:
    spec = _build_file_spec(file, ())
    if "party" not in file.rows.columns:
        return spec | {"votes": {party: file.get_header(party) for party in PARTIES}}
    columns = {"party": file.get_header("party"), "count": file.get_header("votes")}
    return spec | columns | {"votes": {party: party for party in PARTIES}}


def _build_model_spec(study: Study) -> dict[str, Any]:
    spec = {"period": "week"} if "periods" in study.features else {}
    if "auto" in study.features:
        return spec
    terms = [study.covariate_names.get(name, name) for name in ("income", "urban")]
    terms += ["sex", "(1 | age)", "(1 | education)", "(1 | state)", "(1 | area)"]
    terms += ["rw(week)"] if "periods" in study.features else []
    return spec | {"formula": " + ".join(terms)}
