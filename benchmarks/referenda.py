"""examples/referenda.yml against real ballot measures, beside the paper's model and smaller samples.

MRP_TEST_DATA=... python benchmarks/referenda.py [scores] [small] [cost] [unknown]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import polars as pl
from build_speed import build_of, example
from real_data import read

SMALL, SAMPLES = 2500, 3
PAPER = (
    "log(median_income) + share_urban + share_evangelical_or_mormon + share_union + (1 | race) "
    "+ (1 | sex) + (1 | education) + (1 | area) + (1 | state) + (1 | region)"
)
SCORES = """select check_name, method, 100 * shifted_error as error, slope, correlation,
    shifted_coverage_90 as coverage, 100 * mean_absolute_error as unshifted, coverage_90
    from validation_scores where method <> 'direct' order by all"""


def published(study: dict, folder: Path, sql: str) -> pl.DataFrame:
    build_of(study, folder)
    with duckdb.connect(folder / f"{study['name']}.duckdb", read_only=True) as connection:
        return connection.sql(sql).pl()


def means(table: pl.DataFrame) -> pl.DataFrame:
    return table.drop("check_name").group_by("method", maintain_order=True).mean()


def scores(folder: Path) -> None:
    study = example("referenda")
    ours = published(study, folder, SCORES)
    del study["modelled"]
    for part in [*study["questions"], *study["geographies"]]:
        for key in ("only", "model", "subgroups"):
            part.pop(key, None)
    paper = published(study | {"model": {"formula": PAPER}}, folder, SCORES).filter(method="mrp")
    table = pl.concat([ours, paper.with_columns(method=pl.lit("paper"))]).sort("check_name")
    print(table, means(table), sep="\n")


def small(folder: Path) -> None:
    """Every step is fitted again on each sample."""
    study, tables = example("referenda"), []
    study["surveys"][0]["path"] = str(folder / "sample.csv")
    for seed in range(SAMPLES):
        read("us2016/ces2016.csv.gz").sample(SMALL, seed=seed).write_csv(folder / "sample.csv")
        tables.append(means(published(study, folder, SCORES).filter(method="mrp")))
    print(pl.concat(tables), pl.concat(tables).mean(), sep="\n")


def cost(folder: Path) -> None:
    """The ten questions of the CES study, for all adults, with and without the vote."""
    study, referenda = example("ces2016"), example("referenda")
    (folder / "with").mkdir()
    without = build_of(study, folder)
    for known in referenda["modelled"]["vote"]["known"]:
        if known.get("geographies") == "county":
            known |= {"path": "cd_results_2016.csv", "geographies": "cd"}
    study["surveys"][0]["variables"]["vote"] = referenda["surveys"][0]["variables"]["vote"]
    split = build_of(study | {"modelled": referenda["modelled"]}, folder / "with")
    ratios = split.seconds / without.seconds, split.gigabytes / without.gigabytes
    print("With the vote {}; without {}: {:.2f} and {:.2f} times".format(split, without, *ratios))


def unknown(folder: Path) -> None:
    """Clinton's share in counties whose results are withheld: in every other state, or in all."""
    results = read("us2016/county_results_2016.csv")
    is_withheld = pl.col("area_id").str.head(2).rank("dense") % 2 == 0
    results.filter(~is_withheld).write_csv(folder / "some.csv")
    study = example("referenda") | {"validation": {}}
    study |= {"questions": study["questions"][:1], "geographies": study["geographies"][:1]}
    *by_state, by_county = study["modelled"]["vote"]["known"][:3]
    shares = """select area_id, list_transform(list_zip(dem.draws, rep.draws), lambda d: d[1] / (d[1] + d[2])) as draws
        from modelled_shares as dem join modelled_shares as rep using (area_id)
        where dem.level = 'clinton' and rep.level = 'trump'"""
    real, draws = pl.col("dem") / (pl.col("dem") + pl.col("rep")), pl.col("draws").list
    bounds = (draws.eval(pl.element().quantile(each)).list.first() for each in (0.05, 0.95))
    figures = {"error": 100 * (draws.mean() - real).abs(), "coverage": real.is_between(*bounds)}
    for name, own in [("others", [by_county | {"path": str(folder / "some.csv")}]), ("none", [])]:
        study["modelled"]["vote"]["known"] = by_state + own
        scored = published(study, folder, shares).join(results.filter(is_withheld), on="area_id")
        print(f"Counties known in {name}:", scored.select(**figures).mean().row(0, named=True))


if __name__ == "__main__":
    pl.Config(tbl_rows=30, tbl_cols=10, float_precision=2, fmt_str_lengths=40, tbl_width_chars=160)
    for part in (scores, small, cost, unknown):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with TemporaryDirectory() as scratch:
                part(Path(scratch))
