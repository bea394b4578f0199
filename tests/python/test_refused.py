"""Studies that would give a wrong number, or fail late. `mrpw check` names every cause at once."""

import re

import geopandas
import pandas as pd
import pyreadstat
import pytest
from building import run, write_study
from shapely import box

from mrp_warehouse import InputError
from mrp_warehouse.config.loader import load_study
from mrp_warehouse.dbt.raw_tables import read_counts, read_surveys
from mrp_warehouse.planning.planner import make_plan

STUDY = """
name: wrong
surveys:
  - {name: s, path: survey.csv, count: n, variables: {age: {column: years, levels: {young: {max: 44}, old: {min: 45}}}}}
  - {name: part, path: part.csv, count: n, variables: {age: {column: years, levels: {young: {max: 44}, old: {min: 45}}}}}
  - {name: coded, path: coded.csv, count: n, weight: w}
  - {name: seats, path: seats.csv, count: n}
  - {name: elders, path: part.csv, count: n, only: {years: {min: 45}}, variables: &age {age: {column: years, levels: {young: {max: 44}, old: {min: 45}}}}}
  - {name: adults, path: survey.csv, count: n, only: {years: {min: 18}}, variables: *age}
  - {name: skipped, path: skipped.csv, count: n}
  - {name: typed, path: typed.dta}
questions:
  - {name: q, geographies: [g, renamed, denser, swapped], surveys: {s: &yes {column: y, positive: 1, negative: 0}}}
  - {name: logged, <<: &plain {geographies: g, surveys: {s: *yes}}, model: {formula: log(zero)}}
  - {name: fixed, <<: *plain, model: {formula: age + kind}}
  - {name: held, <<: *plain, model: {formula: (1 | wave), at: {wave: spring}}}
  - {name: shifted, <<: *plain, model: &waves {formula: (1 | wave), period: wave}, calibrate: {value: 0.3}}
  - {name: waves, <<: *plain, model: *waves}
  - {name: partial, <<: *plain, calibrate: {path: states.csv, by: state, votes: {positive: d, negative: r}}}
  - {name: free_text, <<: *plain, model: {formula: (1 | job:area), average_over: job, draws: 20000}}
  - {name: split, geographies: g, surveys: {part: {<<: *yes, only: {years: {min: 65}}}}}
  - {name: mostly, geographies: g, surveys: {coded: {column: q, positive: 1, negative: 2}}, model: {formula: "1"}}
  - {name: lists, geographies: g, surveys: {coded: {column: uses, positive: 1, negative: 2}}, model: {formula: "1"}}
  - {name: unlike_cuts, <<: &flat {geographies: g, model: {formula: "1"}}, surveys: {elders: *yes, adults: *yes}}
  - {name: of_the_old, <<: *flat, surveys: {skipped: *yes}}
  - {name: by_age, geographies: g, model: {formula: (1 | age)}, surveys: {skipped: *yes}}
  - {name: coded_99, <<: *flat, surveys: {skipped: {column: rating, numeric: &percent {min: 0, max: 100}}}}
  - {name: labelled_99, <<: *flat, surveys: {typed: {column: warmth, numeric: *percent}}}
  - {name: signs, <<: *flat, surveys: {typed: {column: share, numeric: *percent}}}
  - {name: top_coded, <<: *flat, surveys: {typed: {column: children, numeric: *percent}}}
  - {name: if_registered, <<: *flat, surveys: {typed: {<<: *yes, only: {registered: 1}}}}
  - {name: by_tract, geographies: tracted, surveys: {s: *yes}, model: {formula: rent}}
  - {name: by_seat, geographies: cd116, surveys: {seats: *yes}, model: {formula: "1"}}
geographies:
  - {name: g, area: area, frame: &frame {path: frame.csv}, areas: {path: areas.csv}}
  - {name: renamed, area: area, fit_on: g, frame: {path: renamed.csv}, areas: {path: areas.csv}}
  - {name: denser, area: area, fit_on: g, frame: *frame, areas: {path: denser.csv}}
  - {name: swapped, area: area, fit_on: g, frame: {path: swapped.csv}, areas: {path: areas.csv}}
  - {name: cd116, keys: us_congress, frame: {path: cd118.csv}}
  - {name: acs, keys: us_state, frame: {acs: {path: acs}}, covariates: [{path: acs/B15002.csv, area: GEO_ID, keep: share_same_sex_couples}]}
  - {name: twice, area: area, frame: *frame, crosswalk: {path: twice.csv}}
  - {name: huge, area: area, frame: {path: huge.csv}}
  - {name: tracted, area: area, frame: *frame, assignment: {path: blocks.csv, units: blocks}, covariates: [{path: blocks.csv, units: blocks}]}
  - {name: cased, area: area, frame: {path: cased.csv}}
  - {name: drawn, area: area, frame: {path: tracts.csv, units: tracts, count: people}, shapes: {path: plan.geojson}}
units:
  - {name: tracts, path: tracts.csv, key: tract, population: people, shapes: {path: tracts.geojson}}
  - {name: blocks, path: blocks.csv, key: block, population: people}
model: {formula: x + (1 | age)}
elections:
  - {name: e, turnout: q, preference: waves, parties: [D, R], geographies: g, known: {g: {path: few.csv, share: d}}}
  - {name: registered, turnout: if_registered, preference: q, geographies: g}
validation:
  split_samples: [{questions: q, geographies: g, sizes: [1000000]}]
  outside:
    - {name: a, <<: &outside {question: q, geography: g}, results: {path: percent.csv, share: pct}}
    - {name: b, <<: *outside, results: {path: long.csv, party: party, votes: {positive: DEMOCRAT, negative: REPUBLICAN}}}
    - {name: c, <<: *outside, results: {path: wide.csv, votes: {positive: d, negative: r}}}
    - {name: d, <<: *outside, results: {path: elsewhere.csv, share: d}}
    - {name: e, <<: *outside, results: {path: few.csv, share: d, percent: true}}
    - {name: f, <<: *outside, results: {path: modes.csv, party: party, votes: {positive: D, negative: R}}}
    - {name: g, <<: *outside, results: {path: few.csv, share: d, period: 2020}}
"""
AREAS = range(30)
LONG = """area,year,party,votes
0,2018,DEMOCRAT,10
0,2018,REPUBLICAN,10
0,2018,REPUBLICAN,10
1,2018,DEMOCRATIC-NPL,20
1,2018,REPUBLICAN,80
2,2018,DFL,50
2,2018,REPUBLICAN,50
3,2018,DEMOCRAT,
4,2018,DEMOCRAT,5
4,2016,DEMOCRAT,6
"""


def lines(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def frame(young="young", old="old", counts=(8000, 2000)):
    return lines(
        "area,age,count",
        [(area, *cell) for area in AREAS for cell in zip((young, old), counts, strict=True)],
    )


def areas(shift=0):
    rows = [(a, "OH", a + shift, a, "ab"[a == 29], "Dem" if a == 3 else "") for a in AREAS]
    return lines("area,state,x,zero,kind,held_by", rows)


@pytest.fixture(scope="module")
def check(folder):
    shapes = {"north": box(0, 0, 2, 1), "south": box(1, 0, 2, 1), "sea": box(5, 5, 6, 6)}
    geopandas.GeoDataFrame({"area": [*shapes]}, geometry=[*shapes.values()], crs=4326).to_file(
        folder / "plan.geojson"
    )
    geopandas.GeoDataFrame(
        {"tract": ["1", "2"]}, geometry=[box(0, 0, 1, 1), box(1, 0, 2, 1)], crs=4326
    ).to_file(folder / "tracts.geojson")
    (folder / "acs").mkdir()
    for table, count in {
        "B15002": 35,
        "C15002H": 11,
        "C15002I": 11,
        "C15002B": 11,
        "B11009": 17,
    }.items():
        header = ",".join(["GEO_ID", *(f"{table}_{line:03}E" for line in range(1, count + 1))])
        (folder / "acs" / f"{table}.csv").write_text(lines(header, [("0400000US50", *[1] * count)]))
    survey = [
        (area, years, wave, f"job{area}{years}{wave}{y}{copy}", y, 5 + (area if y else 29 - area))
        for area in AREAS[:29] for years in (30, 50, 70) for wave in ("pre", "post") for y in (0, 1) for copy in (0, 1)
    ]  # fmt: skip
    typed = {
        "area": 0,
        "y": [0, 1, 1, 1],
        "registered": [1, 1, 1, 0],
        "warmth": [0, 50, 100, 99],
        "share": ["45%", "45", "20", "10"],
        "children": ["0", "1", "2", "5 or more"],
    }
    labels = {"warmth": {99: "Don't know"}}
    pyreadstat.write_dta(pd.DataFrame(typed), folder / "typed.dta", variable_value_labels=labels)
    blocks = [(f"{a}{half}", a, 5, 900 + a) for a in AREAS for half in "ab"]
    study = write_study(
        folder,
        STUDY,
        skipped_csv="area,age,y,rating,n\n0,young,,99,50\n0,old,0,1,50\n0,old,1,2,50\n0,old,1,5,9\n",
        huge_csv="area,count\na,50\nb,999999999\n",
        blocks_csv=lines("block,area,people,rent", [*blocks, ("0c", 0, 1, -999)]),
        modes_csv="area,Race,party,mode,votes\n0,Mayor,D,TOTAL,9\n0,Mayor,D,mail,4\n0,Judge,R,,9\n",
        survey_csv=lines("area,years,wave,job,y,n", survey),
        part_csv=lines("area,years,wave,job,y,n", survey),
        coded_csv='area,q,uses,n,w\n0,1,1,10,\n0,2,2,10,\n0,3,"1,2",30,\n',
        seats_csv="area_id,y,n\n" + "OH-1,1,1\nOH-2,0,1\nOH-3,0,1\n" * 10,
        frame_csv=frame(),
        renamed_csv=frame(old="65 and over"),
        swapped_csv=frame(counts=(2000, 8000)),
        areas_csv=areas(),
        denser_csv=areas(shift=4),
        cd118_csv="area_id,count\n5001800US3901,5\n5001800US3902,5\n",
        twice_csv="zip,area,population\n" + "".join(f"{a},{a},5\n" for a in [*AREAS, 7]),
        cased_csv="area,count\nx1,5\nX1,7\nTotal,12\n",
        tracts_csv="tract,people\n1,5\n2,5\n",
        states_csv="state,d,r\nOH,900000,800000\n",
        few_csv="area,d\n0,0.4\n",
        percent_csv="area,pct\n0,30\n",
        long_csv=LONG,
        wide_csv="area,d,r\n0,5,5\n1,,5\n",
        elsewhere_csv="area,d\nZ9,0.5\n",
    )
    return run("mrpw", "check", study, cwd=folder)


@pytest.mark.parametrize(
    "parts",
    [
        ("renamed.csv, column 'age'", "'65 and over'"),
        ("denser.csv, column 'x'", "roll-ups would be"),
        ("swapped.csv, column 'age'", "60% of the people"),
        ("areas.csv, column 'zero'", "not a finite number"),
        ("areas.csv, column 'kind'", "No respondent has 'b' for the fixed effect"),
        ("survey.csv", "'wave' = 'spring'"),
        ("'shifted' has the periods", "`period` under `calibrate`"),
        ("which of the periods 'post', 'pre'", "is the last"),
        ("states.csv", "'OH' had more votes than"),
        ("levels of 'job:area'", "more than the limit"),
        ("part.csv, column 'years'", "part of a level", "age 'old'"),
        ("coded.csv, column 'q'", "'3' (60%)"),
        ("coded.csv, column 'uses'", "different answers", "'1,2'"),
        ("coded.csv, column 'w'", "no weights at all"),
        ("seats.csv", "another plan", "'OH-3'"),
        ("cd118.csv", "different plans", "118", "116"),
        ("B11009.csv", "17 lines"),
        ("twice.csv", "row 32"),
        ("cased.csv", "'X1' and 'x1'"),
        ("cased.csv", "sum of the others", "'Total'"),
        ("plan.geojson", "overlap", "'north' and 'south'"),
        ("plan.geojson", "no small unit", "'sea'"),
        ("areas.csv", "`held_by` has 'Dem'"),
        ("few.csv", "learning needs 10"),
        ("too few for a sample of 1,000,000",),
        ("percent.csv", "`percent: true`"),
        ("long.csv, column 'party'", "'DEMOCRATIC-NPL' (20%", "'DFL' (50%"),
        ("long.csv", "same as an earlier one", "row 4"),
        ("long.csv, column 'votes'", "'' in row 9"),
        ("long.csv, column 'year'", "several contests", "'4'"),
        ("wide.csv", "some votes are blank", "'1'"),
        ("elsewhere.csv", "no area of 'g'"),
        ("different levels of 'age' in different surveys",),
        (
            "skipped.csv, column 'age'",
            "nobody whose 'age' is 'young' answered",
            "80%",
            "'by_age @ g'",
        ),
        ("skipped.csv", "'coded_99' is '99'"),
        ("typed.dta, column 'warmth'", "'99: Don't know'"),
        ("typed.dta, column 'share'", "'45%' and '10'"),
        ("typed.dta, column 'children'", "'5 or more'"),
        ("typed.dta", "turnout whose `only`", "'if_registered'"),
        ("blocks.csv", "'rent' is '-999' in '0c'"),
        ("huge.csv", "'999999999' in row 3"),
        ("few.csv", "Remove `percent: true`"),
        ("modes.csv", "rows that are totals", "row 2"),
        ("modes.csv, column 'Race'", "several contests"),
        ("'q' has no period '2020'",),
    ],
    ids=" ".join,
)
def test_check_names_the_cause(check, parts):
    assert check.line_with(*parts).startswith("Error: ")


SMALL = {
    "name": "small",
    "surveys": [{"name": "s", "path": "survey.csv"}],
    "questions": [{"name": "q", "column": "y", "positive": 1, "negative": 0}],
    "geographies": [{"name": "g", "frame": {"path": "frame.csv"}}],
    "model": {"formula": "sex"},
}
FILES = {"survey_csv": "area_id,sex,mode,y\nA,f,web,1\n", "frame_csv": "area_id,sex,count\nA,f,1\n"}


def plan(folder, files=FILES, **changes):
    return make_plan(load_study(write_study(folder, SMALL | changes, **files)), folder)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("sex,count\nA,f,5\nA,m,7\nA,m,7", "rows '4' are the same as an earlier one"),
        ("sex,count,Year\nA,f,5,2020\nA,f,7,2022", "`only: {Year: 2022}`"),
        ("sex,count,age\nA,f,5,young\nA,f,5,old\nA,m,7,old", None),
        ("sex,count\nA,f,5\nA,f,5\nA,f,6", None),
        ("sex,count\nA,f,1\nA,f,1\nA,m,1", None),
    ],
)
def test_a_frame_s_rows_add_up_unless_they_are_repeats_or_other_years(tmp_path, rows, message):
    planned = plan(tmp_path, FILES | {"frame_csv": f"area_id,{rows}\n"})
    if message:
        with pytest.raises(InputError, match=re.escape(message)):
            read_counts(planned.sources)
    else:
        assert read_counts(planned.sources).height == 3


def test_a_variable_that_only_the_survey_has_must_be_declared_unless_it_names_polls(tmp_path):
    with pytest.raises(InputError, match=r"frame\.csv has no column 'mode'.*average_over"):
        plan(tmp_path, model={"formula": "mode"})
    for changes in [
        {"model": {"formula": "mode + survey", "average_over": "mode"}},
        {"model": {"formula": "mode", "period": "mode"}},
        {"model": {"formula": "mode"}, "surveys": [SMALL["surveys"][0] | {"poll": "mode"}]},
        {
            "model": {"formula": "mode"},
            "surveys": [SMALL["surveys"][0] | {"variables": {"mode": {"value": "web"}}}],
        },
    ]:
        assert plan(tmp_path, **changes).fits[0].sources["mode"] == "survey"


def test_outside_results_by_a_variable_of_cells_are_refused(tmp_path):
    raked = {
        "name": "g",
        "frame": {"seed": {"path": "frame.csv"}, "margins": [{"path": "frame.csv", "by": "sex"}]},
    }
    results = {"path": "frame.csv", "by": "sex", "share": "count"}
    question = SMALL["questions"][0]["name"]
    outside = [{"name": "o", "question": question, "geography": "g", "results": results}]
    with pytest.raises(InputError, match="must be a parent group"):
        plan(tmp_path, geographies=[raked], validation={"outside": outside})


@pytest.mark.parametrize("mistake", [{"positve": 1}, {"only": {"votd": 1}}])
def test_a_mistake_that_many_questions_share_is_one_line(tmp_path, mistake):
    questions = [SMALL["questions"][0] | mistake | {"name": f"q{number}"} for number in range(50)]
    with pytest.raises(InputError, match=r"\A.*q0.*The same holds for .* and 41 more\.\Z"):
        plan(tmp_path, questions=questions)


def test_a_file_that_changes_after_it_is_hashed_is_not_read_even_if_it_is_changed_back(tmp_path):
    planned, survey = plan(tmp_path), tmp_path / "survey.csv"
    survey.unlink()
    survey.write_text(FILES["survey_csv"])
    with pytest.raises(InputError, match=r"survey\.csv changed while it was being read"):
        read_surveys(planned.sources)
