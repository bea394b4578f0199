"""Changes to the layout of a study, none of which changes its data.

Each returns the study unchanged if it lacks the feature that the change needs.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from zlib import crc32

import numpy as np
import polars as pl
from numpy.random import Generator

from invariance.study import FRAME_VARIABLES, PARTIES, InputFile, Study

Transformation = Callable[[Study, Generator], Study]
# Real names that look like those of identifiers.
COVARIATE_NAMES = ("district_income", "zip_code_mean", "index", "urban_id", "rank", "x1")
INDEX_HEADERS = ("", "Unnamed: 0", "X", "nr", "OBJECTID")
TOTAL_LABELS = ("Total", "Insgesamt", "Ensemble", "Yhteensä", "99")
PARTS_PER_ROW = 3


def join_surveys(study: Study, rng: Generator) -> Study:
    """Put the surveys in one file, whose `poll` column tells them apart."""
    if len(study.surveys) == 1 or "periods" in study.features:
        return study
    rows = pl.concat(file.rows.with_columns(source=pl.lit(file.name)) for file in study.surveys)
    return replace(study, surveys=(InputFile("joined", rows, poll_column="source"),))


def split_waves_into_surveys(study: Study, rng: Generator) -> Study:
    """Make each wave a survey, which sets its week with `value`."""
    if len(study.surveys) > 1 or "periods" not in study.features:
        return study
    waves = study.surveys[0].rows.partition_by("week", as_dict=True, include_key=False)
    surveys = (
        InputFile(f"wave_{index}", rows, {"variables": {"week": {"value": week}}})
        for index, ((week,), rows) in enumerate(waves.items())
    )
    return replace(study, surveys=tuple(surveys))


def split_surveys_into_files(study: Study, rng: Generator) -> Study:
    """Name a pattern of files: one for each poll, or arbitrary batches of a single poll."""

    def split_file(file: InputFile) -> InputFile:
        if file.poll_column:
            return replace(file, partition_column=file.poll_column, poll_column=None)
        rows = file.rows.with_columns(batch=rng.integers(1, 4, file.rows.height))
        return replace(file, rows=rows, partition_column="batch", keys=file.keys | {"poll": None})

    return study.map_surveys(split_file)


def split_area_file(study: Study, rng: Generator) -> Study:
    [file] = study.area_files
    covariates = InputFile("covariates", file.rows.select("district", "income"))
    return replace(study, area_files=(file.with_rows(file.rows.drop("income")), covariates))


def split_frame_cells(study: Study, rng: Generator) -> Study:
    """Divide each cell by a variable that the study doesn't use."""
    rows = _split_counts(study.frame.rows, ["count"], rng).rename({"part": "tenure"})
    return replace(study, frame=study.frame.with_rows(rows))


def split_results_into_precincts(study: Study, rng: Generator) -> Study:
    rows = _split_counts(study.results.rows, list(PARTIES), rng)
    rows = rows.with_columns(precinct=pl.format("{} {}", "district", "part")).drop("part")
    return replace(study, results=study.results.with_rows(rows))


def add_total_precincts(study: Study, rng: Generator) -> Study:
    """Divide the results among precincts, and keep some districts' totals beside them."""
    totals = study.results.rows.select("district", *PARTIES).group_by("district").sum()
    totals = totals.sort("district").head(rng.choice([1, totals.height]))
    if "precinct" not in study.results.rows.columns:
        study = split_results_into_precincts(study, rng)
    totals = totals.with_columns(precinct=pl.lit(str(rng.choice(TOTAL_LABELS))))
    rows = pl.concat([study.results.rows, totals], how="diagonal").sort("district")
    return replace(study, results=study.results.with_rows(rows))


def add_total_level(study: Study, rng: Generator) -> Study:
    """Add the frame's totals over one variable, or over all districts."""
    rows, column = study.frame.rows, str(rng.choice(["district", *FRAME_VARIABLES]))
    totals = rows.group_by(pl.exclude(column, "count"), maintain_order=True).agg(pl.sum("count"))
    totals = totals.with_columns(pl.lit(str(rng.choice(TOTAL_LABELS))).alias(column))
    return replace(study, frame=study.frame.with_rows(pl.concat([rows, totals], how="diagonal")))


def unpivot_results(study: Study, rng: Generator) -> Study:
    """Give each party a row in place of a column."""
    rows = study.results.rows
    index = [name for name in rows.columns if name not in PARTIES]
    rows = rows.unpivot(PARTIES, index=index, variable_name="party", value_name="votes")
    return replace(study, results=study.results.with_rows(rows.sort(index, maintain_order=True)))


def rescale_weights(study: Study, rng: Generator) -> Study:
    """Multiply each poll's weights by a factor of its own."""

    def rescale_file(file: InputFile) -> InputFile:
        if "weight" not in file.rows.columns:
            return file
        is_one_poll = "poll" in file.keys
        poll_column = None if is_one_poll else file.poll_column or file.partition_column
        ranks = file.rows[poll_column].rank("dense").to_numpy() - 1 if poll_column else 0
        factors = 2.0 ** rng.permutation(np.arange(-4, 16, 4))
        return file.with_rows(file.rows.with_columns(weight=file.rows["weight"] * factors[ranks]))

    return study.map_surveys(rescale_file)


def rescale_undeclared_polls(study: Study, rng: Generator) -> Study:
    """Rescale one wave's weights in a file whose `poll` column the study doesn't name."""

    def rescale_file(file: InputFile) -> InputFile:
        if not (file.poll_column and "weight" in file.rows.columns):
            return file
        is_rescaled = pl.col(file.poll_column) == rng.choice(file.rows[file.poll_column])
        rows = file.rows.with_columns(
            pl.col("weight") * pl.when(is_rescaled).then(1024).otherwise(1)
        )
        return replace(file, rows=rows, poll_column=None)

    return study.map_surveys(rescale_file)


def number_weeks(study: Study, rng: Generator) -> Study:
    """Replace dates with ISO week numbers, which restart at New Year."""
    if not all("week" in file.rows.columns for file in study.surveys):
        return study
    weeks = pl.col("week").str.to_date().dt.week()
    return study.map_surveys(lambda file: file.with_rows(file.rows.with_columns(weeks)))


def rename_unmapped_variable(study: Study, rng: Generator) -> Study:
    """Rename a frame variable in the last of several surveys, and omit the study's mapping."""
    if len(study.surveys) == 1:
        return study
    *others, last = study.surveys
    rows = last.rows.rename({"education": "educ"})
    return replace(study, surveys=(*others, last.with_rows(rows)))


def change_letter_case(study: Study, rng: Generator) -> Study:
    """Write the surveys' values, and the keys of the results, in upper case."""
    columns = pl.selectors.by_name(
        "district", "state", "past_vote", "policy", "intention", *FRAME_VARIABLES, require_all=False
    )

    def convert_file(file: InputFile) -> InputFile:
        return file.with_rows(file.rows.with_columns(columns.str.to_uppercase()))

    return replace(study.map_surveys(convert_file), results=convert_file(study.results))


def shuffle_rows(study: Study, rng: Generator) -> Study:
    return study.map_files(lambda file: file.with_rows(file.rows[rng.permutation(len(file.rows))]))


def shuffle_columns(study: Study, rng: Generator) -> Study:
    return study.map_files(
        lambda file: file.with_rows(file.rows.select(*rng.permutation(file.rows.columns)))
    )


def reverse_surveys(study: Study, rng: Generator) -> Study:
    return replace(study, surveys=study.surveys[::-1])


def add_index_columns(study: Study, rng: Generator) -> Study:
    """Number the rows, as pandas and R do: from 0 or 1, and with gaps after a filter."""

    def add_index(file: InputFile) -> InputFile:
        steps = rng.integers(1, rng.choice([2, 4]), file.rows.height)
        header = str(rng.choice(INDEX_HEADERS))
        index = pl.Series("row_index", steps.cumsum() - rng.integers(2))
        rows = file.rows.select(index, pl.all())
        return replace(file, rows=rows, headers=file.headers | {"row_index": header})

    return study.map_files(add_index)


def rename_columns(study: Study, rng: Generator) -> Study:
    """Give every column an arbitrary header, which the study maps back."""

    def rename_file(file: InputFile) -> InputFile:
        numbers = rng.permutation(file.rows.width)
        headers = {
            name: f"{file.name}_{n}" for name, n in zip(file.rows.columns, numbers, strict=True)
        }
        # One key of the geography names the area's column in all surveys.
        headers |= {"district": "Wahlkreis"}
        return replace(file, headers=headers | file.headers)

    return study.map_files(rename_file)


def rename_covariates(study: Study, rng: Generator) -> Study:
    """Change the covariates' names in the files and in the formula."""
    choices = rng.choice(COVARIATE_NAMES, 2, replace=False).tolist()
    names = dict(zip(("income", "urban"), choices, strict=True))
    files = tuple(replace(file, headers=file.headers | names) for file in study.area_files)
    return replace(study, area_files=files, covariate_names=names)


def change_file_formats(study: Study, rng: Generator) -> Study:
    """Choose a format, separator and encoding for each file. Semicolons go with decimal commas."""

    def convert_file(file: InputFile) -> InputFile:
        return replace(
            file,
            extension=str(rng.choice(["csv", "txt", "csv", "parquet"])),
            separator=str(rng.choice([";", "\t", "|"])),
            encoding=str(rng.choice(["utf-8-sig", "cp1252", "utf-16"])),
        )

    return study.map_files(convert_file)


def _split_counts(rows: pl.DataFrame, columns: list[str], rng: Generator) -> pl.DataFrame:
    """Return `PARTS_PER_ROW` rows for each of `rows`, among which `columns` are divided."""
    shares = rng.dirichlet(np.full(PARTS_PER_ROW, 5), rows.height)
    counts = {name: rng.multinomial(rows[name].to_numpy(), shares).ravel() for name in columns}
    parts = np.tile([f"p{index}" for index in range(PARTS_PER_ROW)], rows.height)
    return rows[np.arange(rows.height).repeat(PARTS_PER_ROW)].with_columns(part=parts, **counts)


# In the order in which they compose: those that restructure tables come first.
TRANSFORMATIONS: tuple[Transformation, ...] = (
    rescale_undeclared_polls,
    number_weeks,
    rename_unmapped_variable,
    join_surveys,
    split_waves_into_surveys,
    split_surveys_into_files,
    split_area_file,
    split_frame_cells,
    split_results_into_precincts,
    add_total_precincts,
    add_total_level,
    unpivot_results,
    rescale_weights,
    change_letter_case,
    add_index_columns,
    shuffle_rows,
    shuffle_columns,
    reverse_surveys,
    rename_columns,
    rename_covariates,
    change_file_formats,
)
# These may be refused, with an error that matches the pattern. No other may be.
REFUSAL_PATTERNS: dict[Transformation, str] = {
    rescale_undeclared_polls: r"weights.*`poll",
    number_weeks: r"order of 'week'",
    rename_unmapped_variable: r"'education'",
    add_total_precincts: r"rows that are totals",
    add_total_level: r"sum of the others",
}
# These rename or reorder the model's terms, so the same posterior is sampled with other draws.
RESAMPLING: frozenset[Transformation] = frozenset(
    {join_surveys, split_waves_into_surveys, split_surveys_into_files, rename_covariates}
)
# `formula: auto` writes its terms in the order of the files' columns, which these change.
RESAMPLING_UNDER_AUTO = RESAMPLING | {
    split_area_file,
    shuffle_columns,
    reverse_surveys,
    rename_columns,
}


def preserves_draws(transformation: Transformation, study: Study) -> bool:
    return transformation not in (RESAMPLING_UNDER_AUTO if "auto" in study.features else RESAMPLING)


def apply_transformations(
    study: Study, transformations: Collection[Transformation], seed: int
) -> Study:
    """Each has a random stream of its own, so that it acts alike alone and with others."""
    for transformation in TRANSFORMATIONS:
        if transformation in transformations:
            rng = np.random.default_rng([seed, crc32(transformation.__name__.encode())])
            study = transformation(study, rng)
    return study
