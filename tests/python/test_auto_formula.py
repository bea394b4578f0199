"""The variables and terms that `formula: auto` selects, and the terms of published contrasts."""

from types import SimpleNamespace

import contrasts
import numpy as np
import polars as pl
import pytest
import yaml
from building import mrpw_build, run, write_study
from scipy import sparse
from scipy.special import expit, logit

import mrp_warehouse as mrp
from mrp_warehouse.checks.parent_coverage import check_parent_coverage
from mrp_warehouse.config.questions import Model
from mrp_warehouse.estimation.area_means import AreaMeans
from mrp_warehouse.estimation.poll_terms import find_confounded_polls
from mrp_warehouse.formula.model_formula import parse_formula

AREA_COUNT, STATE_COUNT = 40, 4
SURVEYS = {
    "main": "main.csv",
    "boost": "boost.csv",
    "blank": "blank.csv",
    "waves": "wave*.csv",
    "joined": "joined.csv",
    "local": "local.csv",
    "renamed": "renamed.csv",
    "misspelled": "misspelled.csv",
}
GEOGRAPHIES = yaml.safe_load("""
- {name: g, area: district, frame: {path: frame.csv}, areas: {path: areas.csv}, neighbours: {path: pairs.csv}}
- {name: plain, area: district, frame: {path: frame.csv}, areas: {path: states.csv}}
- {name: richer, area: district, frame: {path: richer.csv}}
- {name: state, area: state, frame: {path: state_frame.csv}, areas: {path: state_list.csv}}
- {name: cut, area: district, frame: {path: frame.csv}, areas: {path: cut.csv}}
- {name: coded, area: district, frame: {path: coded.csv}}
""")


def make_question(name, surveys, geography="plain", **keys):
    question = {"name": name, "column": "y", "positive": 1, "negative": 0, **keys}
    return question | {"geographies": [geography], "surveys": surveys}


def make_study(questions):
    surveys = [name for name in SURVEYS if any(name in q["surveys"] for q in questions)]
    return {
        "name": "auto",
        "surveys": [{"name": name, "path": SURVEYS[name]} for name in surveys],
        "questions": [
            q | {"surveys": {name: None for name in surveys if name not in q["surveys"]}}
            for q in questions
        ],
        "geographies": [
            g for g in GEOGRAPHIES if any([g["name"]] == q["geographies"] for q in questions)
        ],
        "model": {"draws": 400},
    }


@pytest.fixture(scope="module")
def population():
    """Graduates are 30% of the people, answer three times as often, and say yes more often."""
    rng = np.random.default_rng(1)
    area, degree, age = np.indices((AREA_COUNT, 2, 3)).reshape(3, -1)
    covariate = rng.uniform(size=AREA_COUNT)
    return pl.DataFrame(
        {
            "district": [f"d{index:02}" for index in area],
            "state": [f"s{index % STATE_COUNT}" for index in area],
            "educ": np.array(["school", "college"])[degree],
            "age": np.array(["young", "middle", "old"])[age],
            "count": np.where(degree, 300, 700),
            "covariate": covariate[area],
            "probability": expit(1.2 * degree + 2 * covariate[area] - 1.5),
        }
    )


@pytest.fixture(scope="module")
def files(population):
    rng = np.random.default_rng(2)

    def sample(size, cells=population, shift=0.0):
        rates = cells["count"].to_numpy() * np.where(cells["educ"] == "college", 3, 1)
        rows = cells[rng.choice(cells.height, size, p=rates / rates.sum())]
        answers = rng.binomial(1, expit(logit(rows["probability"].to_numpy()) + shift))
        return rows.select("district", "state", "educ", "age", y=answers)

    main = sample(4000)
    waves = [sample(1500, shift=0.5 * (week == 4)).with_columns(week=week) for week in range(1, 5)]
    frame = population["district", "educ", "age", "count"]
    districts = population["district", "state", "covariate"].unique(maintain_order=True)
    means = main.group_by("district").agg(percent_no=(100 - 100 * pl.mean("y")).round())
    areas = districts.join(means, on="district", maintain_order="left").select(
        "district",
        "state",
        "percent_no",
        share_no="covariate",
        x=rng.normal(size=AREA_COUNT),
        number=pl.col("covariate").rank(),
        line=rng.permutation(AREA_COUNT),
        census_key=1001 + 7 * pl.int_range(pl.len()),
    )
    ids = districts["district"]
    return {
        "main_csv": main.with_row_index("serial"),
        "boost_csv": sample(100).drop("educ"),
        "blank_csv": sample(400).with_columns(educ=None),
        "renamed_csv": main.rename({"educ": "q17"}),
        "misspelled_csv": main.with_columns(code="a" + pl.int_range(pl.len()).cast(str)).head(80),
        "local_csv": sample(600, population.filter(state="s0")),
        "joined_csv": pl.concat(waves),
        **{f"wave{index}_csv": wave for index, wave in enumerate(waves)},
        "frame_csv": frame.with_row_index("serial"),
        "coded_csv": frame.with_columns(code="b" + pl.col("age")),
        "richer_csv": frame.join(pl.DataFrame({"tenure": ["owner", "renter"]}), how="cross"),
        "state_frame_csv": population.group_by("state", "educ", "age").agg(pl.sum("count")),
        "state_list_csv": districts.select("state").unique(),
        "areas_csv": areas,
        "states_csv": districts.drop("covariate"),
        "cut_csv": districts.filter(state="s0").drop("state"),
        "pairs_csv": pl.DataFrame({"district": ids[1:], "neighbour_id": ids[:-1]}),
    }


@pytest.fixture(scope="module")
def build(folder, files):
    weekly = {"model": {"period": "week"}}
    questions = [
        make_question("covariates", ["main"], "g"),
        make_question("boosted", ["main", "boost"]),
        make_question("blanked", ["main", "blank"]),
        make_question("unadjusted", ["main"], "richer"),
        make_question("states", ["main"], "state"),
        make_question("many_files", ["waves"], **weekly),
        make_question("one_file", ["joined"], **weekly),
        make_question("one_state", ["local"], only={"state": ["s0"]}),
        make_question("extrapolated", ["local"], model={"extrapolate": ["state"]}),
    ]
    study = write_study(folder, make_study(questions), **files)
    return mrpw_build(study, folder / "out").succeeded()


@pytest.fixture(scope="module")
def refusal(tmp_path_factory, files):
    directory = tmp_path_factory.mktemp("refused")
    questions = [
        make_question("renamed", ["renamed"]),
        make_question("renamed_in_one", ["boost", "main", "renamed"]),
        make_question("blank", ["blank"]),
        make_question("one_state", ["local"]),
        make_question("cut_areas", ["local"], "cut"),
        make_question("mismatch", ["misspelled"], "coded"),
    ]
    study = write_study(directory, make_study(questions), **files)
    result = run("mrpw", "check", study, cwd=directory)
    assert result.code != 0
    return result


def get_formula(build, question):
    return parse_formula(build.table("fits", question=question)["formula"].item())


@pytest.mark.parametrize("question", ["boosted", "blanked"])
def test_variable_is_adjusted_for_when_one_survey_lacks_it(build, population, files, question):
    expected = np.average(population["probability"], weights=population["count"])
    actual = build.table("rollup_estimates", question=question, group_by="all")["estimate"].item()
    assert files["main_csv"]["y"].mean() > expected + 0.05
    assert actual == pytest.approx(expected, abs=0.02)
    assert build.table("fits", question=question)["respondents"].item() > 4000
    assert build.get_info_message("lack 'educ'", question)


def test_unsurveyed_frame_variable_is_recorded(build):
    check = build.table("data_quality", check_name="frame_variables_are_adjusted_for")
    assert check["status", "failing_rows"].row(0) == ("warn", 1)
    assert build.line_with("richer.csv", "no survey has 'tenure'")


def test_renamed_variable_is_reported_with_the_key_to_write(refusal):
    assert refusal.line_with("Error", "`variables: {educ: q17}`", "'renamed @", "'renamed_in_one @")


def test_variable_that_is_blank_for_everyone_is_reported(refusal):
    assert refusal.line_with("Error", "blank.csv", "'educ' is blank for every respondent")


def test_many_unmatched_levels_get_no_suggestions(refusal):
    assert "nearest" not in refusal.line_with("Error", "levels that the frame lacks", "and 72 more")


def test_covariates_are_selected_by_values_not_names(build):
    names = {name for name in get_formula(build, "covariates").variables if "(" not in name}
    assert names == {"share_no", "x", "number", "educ", "age", "area", "state"}
    assert build.line_with("leaves out 'percent_no'", "computed from these answers")


def test_states_as_areas_get_one_intercept(build):
    intercepts = {term.name for term in get_formula(build, "states").terms} & {"area", "state"}
    assert intercepts == {"area"}


def test_wave_files_give_the_estimates_of_one_file(build):
    assert get_formula(build, "many_files") == get_formula(build, "one_file")
    many, one = (
        build.table("changes", question=name, group_by="all", from_period="3")["change"].item()
        for name in ("many_files", "one_file")
    )
    assert many == pytest.approx(one, abs=0.005)
    assert many == pytest.approx(0.11, abs=0.035)


def test_one_state_poll_is_reported_on_a_national_frame(refusal):
    parts = "3 of 4 groups", "'s1', 's2', 's3'", "75%", "`only: {state: [s0]}`", "`extrapolate`"
    assert refusal.line_with("Warning", *parts)
    assert refusal.line_with("Error", "75%", "neither respondents nor covariates", "cut_areas")


def test_one_state_poll_is_cut_or_extrapolated_on_request(build):
    assert build.table("estimates", question="one_state").height == AREA_COUNT / STATE_COUNT
    assert build.table("estimates", question="extrapolated").height == AREA_COUNT


@pytest.mark.parametrize(
    ("populations", "respondents", "is_reported"),
    [
        ([30, 30, 30, 4, 3, 3], [300, 300, 300, 0, 0, 0], False),
        ([1] * 1000, [1] * 400 + [0] * 600, False),
        ([25, 25, 25, 25], [3000, 40, 40, 40], False),
        ([25, 25, 25, 25], [1000, 2, 1, 1], True),
    ],
)
def test_parent_coverage_allows_for_chance_and_strays(populations, respondents, is_reported):
    parents = np.arange(len(populations))
    arrays = map(np.array, (populations, respondents))
    findings = check_parent_coverage("state", parents, [*map(str, parents)], *arrays)
    assert bool(list(findings)) == is_reported


def test_study_fit_is_poststratified_on_the_study_s_own_files(build, files):
    fit = mrp.study_fit(build.out, "covariates", "g")
    assert "neighbours(share_no)" in fit.design.variables
    expected = build.table("estimates", question="covariates").sort("area_id")["estimate"]
    joined = files["frame_csv"].join(files["areas_csv"], on="district")
    for frame, by in [
        (joined.rename({"district": "area"}), "area"),
        (files["frame_csv"], "district"),
    ]:
        actual = mrp.poststratify(fit, frame, by)["estimate"]
        assert actual.to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-5)
    with pytest.raises(mrp.InputError, match="can't supply it for 'district' = 'elsewhere'"):
        mrp.poststratify(fit, files["frame_csv"].with_columns(district=pl.lit("elsewhere")))


def simulate_answers(seed, base_logit=0.0):
    """Return weighted respondents of two surveys, their `AreaMeans`, and the true area means."""
    rng = np.random.default_rng(seed)
    area = rng.integers(60, size=1800)
    truth = expit(base_logit + rng.normal(0, 0.4, 60))
    y = rng.binomial(1, truth[area])
    weights = rng.lognormal(0, 0.5, len(area))
    cells = pl.DataFrame({"area": area, "y": y, "trials": weights}).with_columns(
        answer=np.array(["negative", "positive"])[y],
        input_id=rng.integers(2, size=len(area)),
        poll=pl.lit(""),
        respondents=1.0,
        squared_weights=weights**2,
    )
    shares = sparse.csr_array((np.ones(len(area)), (np.arange(len(area)), area)))
    return cells, AreaMeans(SimpleNamespace(kind="binary"), cells, shares, shares), truth


@pytest.mark.parametrize(
    "expression",
    [
        pl.mean("y"),
        pl.sum("y"),
        pl.mean("y").round(1),
        100 - 100 * pl.col("y").dot("trials") / pl.sum("trials"),
        pl.col("y").filter(input_id=0).mean(),
        ((pl.sum("y") + 0.5) / (pl.len() - pl.sum("y") + 0.5)).log(),
    ],
)
def test_own_area_means_are_detected(expression):
    cells, means, _ = simulate_answers(1)
    values = cells.group_by("area").agg(value=expression).sort("area")["value"].to_numpy()
    assert means.is_leaked(values, np.arange(60))


@pytest.mark.parametrize("base_logit", [0.0, -4.0])
def test_perfect_covariate_is_not_taken_for_a_leak(base_logit):
    for seed in range(30):
        _, means, truth = simulate_answers(seed, base_logit)
        assert not means.is_leaked(truth, np.arange(60))


DAYS = np.arange(56).repeat(4)


@pytest.mark.parametrize(
    ("name", "polls", "is_dropped"),
    [
        ("file_name", DAYS // 7, True),
        ("file_name", DAYS, True),
        ("file_name", DAYS // 28, True),
        ("survey", (DAYS + 3) // 7, True),
        ("file_name", np.arange(len(DAYS)) % 4, True),
        ("survey", DAYS % 2, False),
        ("survey", DAYS // 7 % 2, False),
        ("wave", DAYS // 7, True),
        ("pollster", DAYS, False),
    ],
)
def test_poll_term_is_dropped_when_confounded(name, polls, is_dropped):
    table = pl.DataFrame({"week": DAYS // 7 + 1, name: polls})
    fit = SimpleNamespace(model=Model(period="week"))
    states = np.arange(len(DAYS)) % 4
    dropped = find_confounded_polls(fit, [name], table, np.ones(len(DAYS)), [states])
    assert dropped == [name] * is_dropped


def build_contrasts(directory, effects, size, week_count, written):
    """Build two questions for each effect: one with `auto`, and one with the formula `written`."""
    study, truth = contrasts.write_study(directory, effects, 2, size, week_count)
    study["model"]["draws"] = 400
    for question in study["questions"][1::2]:
        question["model"] = {"formula": written}
    build = mrpw_build(write_study(directory, study), directory / "out").succeeded()
    return contrasts.score_rows(build.database, truth)


def test_subgroup_intervals_cover_gaps_that_vary_by_area(tmp_path):
    effects = {name: contrasts.GAPS[name] for name in ("none", "by_area")}
    rows = build_contrasts(tmp_path, effects, 4000, 1, "(1 | age) + (1 | area) + (1 | state)")
    by_question = rows.filter(source="subgroup_estimates").group_by("question")
    assert by_question.agg(pl.mean("is_covered"))["is_covered"].min() > 0.85
    assert rows.filter(source="crosstabs")["is_covered"].mean() > 0.85


def test_changes_cover_a_jump_in_one_state(tmp_path):
    effects = {"state_jump": contrasts.CHANGES["state_jump"]}
    written = "(1 | degree) + (1 | age) + (1 | area) + (1 | state) + rw(week)"
    changes = build_contrasts(tmp_path, effects, 24000, 8, written).filter(source="changes")
    is_real = pl.col("truth").abs() > 1e-9
    assert changes.filter(is_real)["is_covered"].mean() > 0.85
    assert changes.filter(~is_real)["is_covered"].mean() > 0.85
    jumps = changes.filter(is_real, pl.col("variable").is_null(), group_by="state")
    assert jumps["estimate"].mean() == pytest.approx(jumps["truth"].mean(), abs=0.04)


def test_walk_runs_by_crossed_groups():
    [_, term] = parse_formula("rw(week, by = race:state)").terms
    assert term.groups == ("week", "race", "state")
    assert term.text == term.name == "rw(week, by = race:state)"
