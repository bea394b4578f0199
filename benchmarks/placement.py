"""How well ZIP codes place the 10,000 CES respondents whose congressional district is reported.

    MRP_TEST_DATA=... python benchmarks/placement.py

Florida, North Carolina and Virginia are left out, because their maps changed for 2016.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import yaml
from measuring import mrpw_build
from real_data import data_folder

RULES = {"largest": {"rule": "largest"}, "probability": {}, "probability, by race": {"by": "race"}}
SCORES = """
with placed as (
    select geography, reported.cd, any_value(zip_areas) as zip_areas,
        sum(area_share * (area_id = reported.cd)::integer) as chance_of_truth,
        arg_max(area_id, area_share) = reported.cd as is_likeliest,
        sum(area_share ** 2) - 2 * chance_of_truth + 1 as brier
    from read_csv($1) as reported
    join stg_inputs__respondents on respondent_id = V101::varchar
    join int_respondent_addresses using (input_id, row_number)
    join (select *, count(*) over (partition by address_id) as zip_areas from int_address_areas) using (address_id)
    join int_areas using (geography, area_number)
    where reported.cd[:2] not in ('FL', 'NC', 'VA') and placed_by = 'zip'
    group by geography, row_number, reported.cd
)
select geography as rule, count(*) as placed, avg((zip_areas > 1)::integer) as split,
    avg(is_likeliest::integer) as likeliest_is_right, avg((chance_of_truth > 0)::integer) as truth_is_possible,
    avg(brier) as brier
from placed group by all order by all
"""

if __name__ == "__main__":
    data = data_folder() / "us2016"
    frame = {"keys": "us_congress", "frame": {"path": "cd_frame.parquet"}}
    study = {
        "name": "placement",
        "surveys": [{"name": "ces", "path": "ces2016.csv.gz", "preset": "ces2016"}],
        "questions": [{"name": "q", "column": "CC16_335", "positive": 1, "negative": 2}],
        "geographies": [
            {"name": name, **frame, "crosswalk": {"path": "cd_zcta_crosswalk.csv", **options}}
            for name, options in RULES.items()
        ],
        "model": {"formula": "1"},
    }
    with TemporaryDirectory() as scratch:
        Path(scratch, "study.yml").write_text(yaml.safe_dump(study))
        mrpw_build(Path(scratch, "study.yml"), data, Path(scratch))
        with duckdb.connect(Path(scratch, ".private/mrpw_build.duckdb")) as connection:
            connection.sql(SCORES, params=[str(data / "ces2016_reported_cd114.csv")]).show(
                max_width=200
            )
