"""The studies that the backtest builds. All but the two examples use the default formula."""

from pathlib import Path

import polars as pl
import yaml
from real_data import data_folder

EXAMPLES = Path(__file__).parents[2] / "examples"
POLL_SIZE = 1200
STATE_HOUSES_2018 = [9, 13, 18, 20, 26, 30, 32, 36, 40, 42, 45, 47, 48, 49, 56]
VIRGINIA = 51
# For each year, states with at least POLL_SIZE respondents and with both results.
POLL_STATES = {
    2016: [18, 26, 36, 42, 47, 48, 51],
    2018: [13, 18, 26, 36, 42, 47, 48],
    2020: [12, 13, 17, 26, 36, 37, 39, 42, 48, 51],
}
SURVEY_FILES = {
    2016: "us2016/ces2016.csv.gz",
    2018: "us2018/ces2018.parquet",
    2020: "us2020/ces2020.parquet",
}
VOTES = {"D": "dem", "R": "rep"}
TWO_PARTIES = {"preference": "vote", "parties": ["D", "R"]}


def describe_house_results(year: int) -> dict:
    democratic = ["DEMOCRAT", "DEMOCRATIC-FARMER-LABOR"]
    if year == 2018:
        democratic.append("DEMOCRATIC-NPL")
    return {
        "path": "formats/mit_house_results.csv",
        "area": ["state_po", "district"],
        "only": {"year": year},
        "party": "party",
        "count": "candidatevotes",
        "other_parties": ["NA", "NONE", "GREEN", "INDEPENDENT", "LIBERTARIAN"],
        "votes": {"D": democratic, "R": "REPUBLICAN"},
    }


def build_age_levels(lower_bounds: list[int], year: int | None = None) -> dict:
    """Return age bands as ranges of the age or, given the survey's `year`, of the birth year."""
    levels = {}
    for low, following in zip(lower_bounds, [*lower_bounds[1:], 130], strict=True):
        high = following - 1
        name = f"{low}+" if following == 130 else f"{low}-{high}"
        bounds = (year - high, year - low) if year else (low, high)
        levels[name] = dict(zip(["min", "max"], bounds, strict=True))
    return levels


def select_states(states: list[int], code_digits: int) -> list[dict]:
    """Return the ranges of the area ids that are a state's code and `code_digits` more digits."""
    size = 10**code_digits
    return [{"min": state * size, "max": (state + 1) * size - 1} for state in states]


def describe_geography(name: str, kind: str, area_filter: object, **keys: object) -> dict:
    only = {"only": {"area_id": area_filter}}
    return {
        "name": name,
        "frame": {"path": f"us2016/{kind}_frame.parquet", **only},
        "areas": {"path": f"us2016/{kind}_areas.csv", "name": "area_name", **only},
        **keys,
    }


def describe_state_houses(name: str, states: list[int], **keys: object) -> dict:
    crosswalk = {"path": "us2016/sldl_zcta_crosswalk.csv"}
    return describe_geography(
        name, "sldl", select_states(states, 3), crosswalk=crosswalk, chambers="state", **keys
    )


def describe_survey(year: int, path: object = None) -> dict:
    """Return the keys of a study that read one year's CES, or a sample of it at `path`."""
    survey = {"name": "ces", "path": str(path or SURVEY_FILES[year]), "allow_outside": True}
    bands = [18, 30, 40, 50, 60, 70]
    if year == 2020:
        education = {name: name for name in ("no_diploma", "high_school", "bachelor", "graduate")}
        races = {name: name for name in ("white", "black", "hispanic")}
        variables = {
            "county": "countyfips",
            "cd": "cd116",
            "age": {"levels": build_age_levels(bands)},
            "race": {"levels": races, "otherwise": "other"},
            "education": {"column": "educ", "levels": education, "otherwise": "some_college"},
        }
        hidden = {"positive": "D", "negative": "R", "geographies": []}
        return {
            "surveys": [{**survey, "weight": "weight", "variables": variables}],
            "questions": [
                {"name": "vote", "column": "pres_v", **hidden},
                {"name": "house_vote", "column": "house_v", **hidden},
            ],
        }
    variables = {"age": {"column": "birthyr", "levels": build_age_levels(bands, year)}}
    variables["county"] = "countyfips"
    study: dict = {"surveys": [{**survey, "preset": f"ces{year}", "variables": variables}]}
    if year == 2016:
        vote = {"column": "voted_pres_16", "positive": 2, "negative": 1, "only": {"vv_turnout": 1}}
        turnout = {"column": "vv_turnout", "positive": 1, "negative": 0}
    else:
        variables["cd"] = {"column": ["inputstate", "cdid115"]}
        vote, turnout = {"preset": "validated_house_vote"}, {"preset": "turnout"}
    study["questions"] = [
        {"name": name, **question, "geographies": []}
        for name, question in [("vote", vote), ("turnout", turnout)]
    ]
    return study


def describe_recall(geographies: dict[str, dict]) -> dict:
    """Return the 2016 presidential vote as a modelled variable, known in each geography."""
    known = [{**results, "geographies": name} for name, results in geographies.items()]
    return {
        "vote_2016": {"non_voters": "did_not_vote", "undisclosed": "undisclosed", "known": known}
    }


RECALLED_VOTES = {"democratic": "dem", "republican": "rep"}
RECALL_IN_STATE_HOUSES = {"path": "us2016/sldl_results_2016.csv", "votes": RECALLED_VOTES}
PRESIDENT_2012 = {"path": "us2016/sldl_results_2012.csv", "share": "dem_share_2012"}
PRESIDENT_2016 = {"path": "us2016/sldl_results_2016.csv", "votes": VOTES}
STATE_HOUSE_2016 = {"path": "us2018/state_house_results_2016.csv", "votes": VOTES}
STATE_HOUSE_SEATS = {"covariates": [{"path": "us2018/state_house_seats.csv"}]}
BALLOT_COLUMNS = {"incumbent": "incumbent", "unopposed": "unopposed"}
COUNTIES_2016 = {"path": "us2016/county_results_2016.csv", "votes": VOTES}
# The source of the 2016 results gives this county no Democratic votes.
VALID_COUNTIES = {"not": [31103]}


def describe_election(name: str, past: dict, **keys: object) -> dict:
    return {"name": name, **TWO_PARTIES, "geographies": [*past], "past": past, **keys}


def describe_delegates(year: int) -> dict:
    return {
        "path": "virginia/house_of_delegates_results.csv",
        "only": {"year": year},
        "votes": VOTES,
    }


def describe_ces2016(work_directory: Path) -> dict:
    counties = {"path": "us2016/county_results_2012.csv", "votes": VOTES}
    districts = {"path": "us2016/cd_results_2012.csv", "share": "dem_share_2012"}
    crosswalk = {"path": "us2016/cd_zcta_crosswalk.csv"}
    delegates = {"virginia": [PRESIDENT_2016, describe_delegates(2015)]}
    return describe_survey(2016) | {
        "geographies": [
            describe_geography("county", "county", VALID_COUNTIES),
            describe_geography("cd", "cd", {"not": [1198]}, crosswalk=crosswalk),
            describe_state_houses("virginia", [VIRGINIA]),
        ],
        "elections": [
            describe_election(
                "president", {"county": counties, "cd": districts}, turnout="turnout"
            ),
            describe_election("delegates", delegates, turnout="turnout"),
        ],
    }


def describe_ces2018(work_directory: Path) -> dict:
    # Pennsylvania was redrawn in 2018, and the District of Columbia has no seat.
    districts = describe_geography(
        "cd",
        "cd",
        {"not": [1198, *select_states([42], 2)]},
        keys="us_congress",
        covariates=[{"path": "house2018/districts.csv", "area": "district"}],
    )
    president = {"path": "house2018/districts.csv", "area": "district", "share": "president_2016"}
    recall = {"cd": {"path": write_district_votes(work_directory), "votes": RECALLED_VOTES}}
    recall |= dict.fromkeys(["sldl", "virginia"], RECALL_IN_STATE_HOUSES)
    house = {"cd": [president, describe_house_results(2016)]}
    delegates = {"virginia": [PRESIDENT_2016, describe_delegates(2017)]}
    keys = {"turnout": "turnout", **BALLOT_COLUMNS}
    return describe_survey(2018) | {
        "modelled": describe_recall(recall),
        "geographies": [
            districts,
            describe_state_houses("sldl", STATE_HOUSES_2018, **STATE_HOUSE_SEATS),
            describe_state_houses("virginia", [VIRGINIA]),
        ],
        "elections": [
            describe_election("house", house, **keys),
            describe_election("state_houses", {"sldl": [PRESIDENT_2016, STATE_HOUSE_2016]}, **keys),
            describe_election("from_president", {"sldl": PRESIDENT_2016}, turnout="turnout"),
            describe_election("delegates", delegates, turnout="turnout"),
        ],
    }


def write_district_votes(work_directory: Path) -> str:
    """Write the 2016 presidential votes by congressional district, and return the path."""
    path = work_directory / "district_votes_2016.csv"
    share, votes = pl.col("dem_two_party"), pl.col("two_party_votes")
    table = pl.read_csv(
        data_folder() / "us2020/cd116_president.csv",
        infer_schema_length=None,
        schema_overrides={"area_id": pl.String},
    )
    table.filter(election=2016).select(
        "area_id", dem=(share * votes).round(), rep=((1 - share) * votes).round()
    ).write_csv(path)
    return str(path)


def describe_ces2020(work_directory: Path) -> dict:
    # The frame has the districts of 2016, which North Carolina and Pennsylvania later redrew.
    # Florida's 25th was unopposed, and has no count of votes.
    unchanged = {"not": [1198, 1225, *select_states([37, 42], 2)]}
    president = {
        "path": "us2020/cd116_president.csv",
        "only": {"election": 2016},
        "share": "dem_two_party",
    }
    house = {"cd": [president, describe_house_results(2018)]}
    candidates = {"cd": {"path": "us2020/house_results_2020.csv", "votes": VOTES}}
    return describe_survey(2020) | {
        "geographies": [
            describe_geography("county", "county", VALID_COUNTIES),
            describe_geography("cd", "cd", unchanged, keys="us_congress"),
        ],
        "elections": [
            describe_election("president", {"county": COUNTIES_2016, "cd": president}),
            describe_election("house", house, preference="house_vote", candidates=candidates),
        ],
    }


def write_state_polls(year: int, work_directory: Path) -> Path:
    """Write a simple random sample of POLL_SIZE respondents from each of the year's states."""
    source, path = data_folder() / SURVEY_FILES[year], work_directory / f"polls{year}.parquet"
    survey = pl.read_csv(source, infer_schema=False) if year == 2016 else pl.read_parquet(source)
    state = pl.col("state" if year == 2020 else "inputstate").cast(int)
    samples = (
        survey.filter(state == code).sample(POLL_SIZE, seed=code) for code in POLL_STATES[year]
    )
    pl.concat(samples).write_parquet(path)
    return path


def describe_state_polls(year: int, work_directory: Path) -> dict:
    """Return a study with a geography for each state, which only that state's poll informs."""
    states = {f"state_{code}": [code] for code in POLL_STATES[year]}
    study = describe_survey(year, write_state_polls(year, work_directory))
    if year == 2020:
        del study["questions"][1]
        study["surveys"][0]["variables"] |= dict.fromkeys(states, "countyfips")
        geographies = [
            describe_geography(name, "county", select_states(codes, 3))
            for name, codes in states.items()
        ]
        election = describe_election("poll", dict.fromkeys(states, COUNTIES_2016))
    elif year == 2018:
        geographies = [describe_state_houses(*each, **STATE_HOUSE_SEATS) for each in states.items()]
        study["modelled"] = describe_recall(dict.fromkeys(states, RECALL_IN_STATE_HOUSES))
        past = {name: [PRESIDENT_2016, STATE_HOUSE_2016] for name in states}
        election = describe_election("poll", past, turnout="turnout", **BALLOT_COLUMNS)
    else:
        geographies = [describe_state_houses(*each) for each in states.items()]
        election = describe_election(
            "poll", dict.fromkeys(states, PRESIDENT_2012), turnout="turnout"
        )
    return study | {"geographies": geographies, "elections": [election]}


def write_study(name: str, work_directory: Path) -> tuple[Path, Path]:
    """Return the paths of the named study's file and of its data directory."""
    if name in ("house2018", "uk2019"):
        return EXAMPLES / f"{name}.yml", data_folder() / ("uk2019" if name == "uk2019" else "")
    if name.startswith("polls"):
        study = describe_state_polls(int(name.removeprefix("polls")), work_directory)
    else:
        describers = {
            "ces2016": describe_ces2016,
            "ces2018": describe_ces2018,
            "ces2020": describe_ces2020,
        }
        study = describers[name](work_directory)
    path = work_directory / f"{name}.yml"
    path.write_text(yaml.safe_dump({"name": name, **study}, sort_keys=False))
    return path, data_folder()
