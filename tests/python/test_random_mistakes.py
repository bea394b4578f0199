"""Small random studies with a mistake each: `check` names it, or the truth is recovered.

Each study has files and variables of its own, so that all of them can share one check and one build.
"""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl
import pytest
import yaml
from building import mrpw_build, run, write_study
from scipy.special import expit

import mrp_warehouse as mrp
from mrp_warehouse.config.schema import Study
from mrp_warehouse.planning.planner import make_plan

AREAS, GROUPS = 12, ["young", "middle", "old"]


@dataclass
class Case:
    name: str
    rng: np.random.Generator
    question: dict = field(default_factory=dict)
    columns: dict = field(default_factory=dict)

    def __post_init__(self):
        rng, (area, group) = self.rng, np.indices((AREAS, 3)).reshape(2, -1)
        x = np.linspace(20, 80, AREAS)
        chance = expit(
            (x[area] - 50) / 40
            + rng.permutation([-1, 0, 1])[group]
            + rng.normal(0, 0.2, AREAS)[area]
        )
        self.frame = pl.DataFrame(
            {
                "area": [f"{each + 1:02}" for each in area],
                "group": np.array(GROUPS)[group],
                "count": (
                    1e5 * rng.dirichlet([2] * 3, AREAS).ravel() * rng.uniform(1, 9, AREAS)[area]
                ).round(),
                "chance": chance,
            }
        )
        self.areas = pl.DataFrame({"area": self.frame["area"].unique().sort(), "x": x})
        yes = rng.binomial(1500, chance)
        self.survey = pl.concat(
            self.frame.select(
                "area",
                "group",
                y=pl.lit(answer),
                n=pl.Series(n),
                w=pl.col("count") * rng.uniform(0.98, 1.02, len(n)),
            )
            for answer, n in [("Favor", yes), ("Oppose", 1500 - yes)]
        )
        self.clean = self.survey.join(self.areas, on="area"), self.frame.join(self.areas, on="area")
        self.described, self.formula = self.frame, "x + (1 | group) + (1 | area)"

    def truth(self):
        mean = (pl.col("chance") * pl.col("count")).sum() / pl.sum("count")
        return self.described.group_by("area").agg(mean).sort("area")["chance"].to_numpy()

    def any_group(self):
        return str(self.rng.choice(GROUPS))

    def parts(self, folder):
        own = {name: f"{name}_{self.name}" for name in ("group", "x")}
        for part in ("survey", "frame", "areas"):
            getattr(self, part).rename(own, strict=False).write_csv(
                folder / f"{self.name}_{part}.csv"
            )
        formula = re.sub(r"\b(x|group)\b", lambda found: own[found[0]], self.formula)
        coding = {"column": "y", "positive": "Favor", "negative": "Oppose"} | self.question
        coding["only"] = {
            own.get(name, name): codes for name, codes in coding.get("only", {}).items()
        }
        return {
            "surveys": {
                "name": self.name,
                "path": f"{self.name}_survey.csv",
                "count": "n",
                "weight": "w",
            },
            "questions": {
                "name": self.name,
                "geographies": self.name,
                "surveys": {self.name: coding},
                "model": {"formula": formula},
            },
            "geographies": {
                "name": self.name,
                "area": "area",
                "frame": {"path": f"{self.name}_frame.csv"},
                "areas": {"path": f"{self.name}_areas.csv"},
            },
        }


def change(case, table, *columns, **named):
    setattr(case, table, getattr(case, table).with_columns(*columns, **named))


def in_one_area(case, column, value):
    chosen = pl.col("area") == f"{case.rng.integers(AREAS) + 1:02}"
    return pl.when(chosen).then(pl.lit(value)).otherwise(column).alias(column)


# Each mistake returns the words that must be in an error about it.
def none(case):
    return []


def other_case(case):
    change(case, str(case.rng.choice(["survey", "frame"])), pl.col("group").str.to_uppercase())
    return ["group"]


def ids_as_numbers(case):
    change(case, str(case.rng.choice(["survey", "areas"])), pl.col("area").cast(float))
    return ["area"]


def level_renamed(case):
    change(case, "frame", pl.col("group").replace(level := case.any_group(), "others"))
    return [level]


def column_renamed(case):
    case.frame = case.frame.rename({"group": "cohort"})
    return ["no column", "cohort"]


def ids_merged(case):
    for table in ("survey", "frame", "areas"):
        change(case, table, pl.col("area").replace("02", "001"))
    return ["'001' and '01'"]


def missing_code(case):
    change(
        case,
        "areas",
        in_one_area(case, "x", code := int(case.rng.choice([-1, -9, -99, -999, 999, 9999]))),
    )
    return [f"'{code}'", "missing value"]


def log_of_zero(case):
    change(case, "areas", in_one_area(case, "x", 0))
    case.formula = case.formula.replace("x", "log(x)")
    return ["not a finite number"]


def other_units(case):
    case.survey = case.survey.filter(pl.col("area") < "10")
    change(case, "areas", x=pl.when(pl.col("area") < "10").then("x").otherwise(1000 * pl.col("x")))
    return ["Check its units"]


def proportions(case):
    change(
        case,
        "frame",
        pl.col("count") / pl.sum("count").over("area") * int(case.rng.choice([1, 100])),
    )
    return ["proportions"]


def total_rows(case):
    totals = case.frame.group_by("area").agg(pl.sum("count"), group=pl.lit("Everybody"))
    case.frame = pl.concat([case.frame, totals], how="diagonal")
    return ["Everybody", "sum of the others"]


def only_a_group(case):
    case.question["only"] = {"group": (level := case.any_group())}
    case.described = case.frame.filter(group=level)
    return [level]


def only_voters(case):
    change(case, "survey", voted=(pl.col("group") != case.any_group()).cast(int))
    case.question["only"] = {"voted": 1}
    return ["'voted'", "frame lacks"]


def answer_unlisted(case):
    change(
        case,
        "survey",
        y=pl.when(group=case.any_group(), y="Favor").then(pl.lit("Strongly favor")).otherwise("y"),
    )
    return ["Strongly favor"]


def select_all(case):
    change(
        case,
        "survey",
        y=pl.when(y="Oppose")
        .then(pl.lit("2"))
        .when(group=case.any_group())
        .then(pl.lit("1,2"))
        .otherwise(pl.lit("1")),
    )
    case.question = {"positive": 1, "negative": [], "other_answers": "negative"}
    return ["1,2"]


def level_unsurveyed(case):
    case.survey = case.survey.filter(pl.col("group") != (level := case.any_group()))
    case.formula = "x + group + (1 | area)"
    return [level, "fixed effect"]


def slope_and_levels(case):
    case.formula = str(
        case.rng.choice(["x + group + (1 | group) + (1 | area)", "0 + x + group + (1 | area)"])
    )
    return ["formula"]


MISTAKES = [
    none, other_case, ids_as_numbers, level_renamed, column_renamed, ids_merged, missing_code, log_of_zero,
    other_units, proportions, total_rows, only_a_group, only_voters, answer_unlisted, select_all,
    level_unsurveyed, slope_and_levels,
]  # fmt: skip
HARMLESS = [
    none,
    other_case,
    ids_as_numbers,
    proportions,
    only_a_group,
    select_all,
    slope_and_levels,
]
DRAWN = [*MISTAKES, *np.random.default_rng(0).choice(MISTAKES, 23)]
NAMES = [f"{mistake.__name__}{number:02}" for number, mistake in enumerate(DRAWN)]


def study_of(parts):
    return {"name": "random"} | {key: [each[key] for each in parts] for key in parts[0]}


@pytest.fixture(scope="module")
def outcome(folder):
    cases, causes, parts, errors = {}, {}, {}, {}
    for seed, (name, mistake) in enumerate(zip(NAMES, DRAWN, strict=True)):
        cases[name] = Case(name, np.random.default_rng(seed))
        causes[name], own = mistake(cases[name]), cases[name].parts(folder)
        try:
            make_plan(Study.model_validate(yaml.safe_load(yaml.safe_dump(study_of([own])))), folder)
            parts[name] = own
        except mrp.InputError as error:
            errors[name] = str(error)
    console = run("mrpw", "check", write_study(folder, study_of([*parts.values()]))).console
    for name in list(parts):
        if lines := [
            line for line in console.splitlines() if line.startswith("Error") and name in line
        ]:
            errors[name] = "\n".join(lines)
            del parts[name]
    build = mrpw_build(write_study(folder, study_of([*parts.values()])), folder / "out").succeeded()
    return cases, causes, errors, build


def published(build, name):
    return build.table("estimates", question=name).sort(pl.col("area_id").cast(float))


@pytest.mark.parametrize(("name", "mistake"), [*zip(NAMES, DRAWN, strict=True)], ids=NAMES)
def test_a_mistake_is_named_by_check_or_does_no_harm(outcome, name, mistake):
    cases, causes, errors, build = outcome
    if name in errors:
        assert mistake not in HARMLESS, errors[name]
        assert all(words in errors[name] for words in causes[name]), errors[name]
    else:
        found = published(build, name)
        misses = abs(found["estimate"].to_numpy() - cases[name].truth())
        assert misses.mean() < 0.015
        assert (misses < 4.5 * found["sd"].to_numpy()).all()


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, mistake in zip(NAMES, DRAWN, strict=True)
        if mistake in HARMLESS and mistake is not only_a_group
    ],
)
def test_the_api_and_the_pipeline_agree(outcome, name):
    cases, *_, build = outcome
    survey, frame = cases[name].clean
    survey = survey.with_columns(yes=pl.col("n") * (pl.col("y") == "Favor"))
    fit = mrp.fit(cases[name].formula, survey, "yes", trials="n", weight="w")
    ours, theirs = mrp.poststratify(fit, frame, "area"), published(build, name)
    assert ((ours["estimate"] - theirs["estimate"]).abs() / ours["sd"]).max() < 0.15
    assert (ours["sd"] / theirs["sd"]).mean() == pytest.approx(1, abs=0.1)
    assert build.table("fits", question=name)["effective_respondents"].item() == pytest.approx(
        fit.diagnostics.effective_respondents, rel=1e-4
    )
