"""spatial(), rw() and s() on surveys drawn from them: coverage, agreement with NUTS, and speed.

MRP_TEST_DATA=... python benchmarks/structured_terms.py [coverage] [engines] [icar] [speed]
"""

import sys
import warnings
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np
import polars as pl
from peers import median_seconds
from real_data import data_folder, read
from scipy.special import expit

import mrp_warehouse as mrp

SIDE, ISLANDS, WEEKS = 10, 4, 40


@dataclass(frozen=True)
class Case:
    formula: str
    cells: pl.DataFrame
    """With each one's `truth`. Some have no respondents."""
    survey: pl.DataFrame
    keys: dict = field(default_factory=dict)

    def estimates(self, **keys: object) -> pl.DataFrame:
        fit = mrp.fit(self.formula, self.survey, "y", **self.keys, **keys)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return mrp.poststratify(fit, self.cells, "cell").join(self.cells, on="cell")


def grid_pairs() -> np.ndarray:
    area = np.arange(SIDE**2).reshape(SIDE, SIDE)
    sides = [(area[:, :-1], area[:, 1:]), (area[:-1], area[1:])]
    return np.hstack([[one.ravel(), other.ravel()] for one, other in sides])


def scaled_icar_covariance() -> np.ndarray:
    adjacent = np.zeros((SIDE**2, SIDE**2))
    adjacent[*grid_pairs()] = 1
    adjacent += adjacent.T
    covariance = np.linalg.pinv(np.diag(adjacent.sum(axis=1)) - adjacent, 1e-9, hermitian=True)
    return covariance / np.exp(np.log(covariance.diagonal()).mean())


def simulate(term: str, seed: int, respondents: int = 4000, islands: int = ISLANDS) -> Case:
    rng, keys = np.random.default_rng(seed), {}
    if term == "spatial":
        smooth = rng.multivariate_normal(np.zeros(SIDE**2), scaled_icar_covariance(), method="eigh")
        logits = 0.5 * np.append(smooth, rng.normal(size=islands))
        logits += rng.normal(0, 0.2, len(logits))
        cells, formula = pl.DataFrame({"area": np.arange(len(logits))}), "spatial(area)"
        keys, is_asked = {"neighbours": pl.DataFrame(grid_pairs().T)}, rng.random(len(logits)) > 0.2
    elif term == "rw":
        week, race = np.tile(np.arange(WEEKS), 3), np.repeat(list("abc"), WEEKS)
        shared, own = (
            rng.normal(0, sd, (n, WEEKS)).cumsum(axis=1) for sd, n in [(0.15, 1), (0.1, 3)]
        )
        cells, logits = pl.DataFrame({"week": week, "race": race}), (shared + own).ravel()
        formula = "race + rw(week) + rw(week, by = race)"
        is_asked = np.isin(week, rng.choice(WEEKS - 4, 25, replace=False))
    else:
        x = np.linspace(-2, 2, 100)
        waves = np.arange(1, 5)[:, None]
        logits = rng.normal(0, 0.6 / waves[:, 0]) @ np.sin(
            waves * x * 0.8 + rng.uniform(0, 7, (4, 1))
        )
        cells, formula, is_asked = pl.DataFrame({"x": x}), "s(x)", np.ones(100, dtype=bool)
    cells = cells.with_columns(
        cell=np.arange(len(logits)), truth=expit(logits), count=10, is_asked=is_asked
    )
    survey = cells[rng.choice(np.flatnonzero(is_asked), respondents)]
    return Case(formula, cells, survey.with_columns(y=rng.binomial(1, survey["truth"])), keys)


def covered(term: str, repeats: int) -> pl.DataFrame:
    scored = pl.concat(simulate(term, seed).estimates() for seed in range(repeats))
    return scored.group_by("is_asked").agg(
        coverage=pl.col("truth").is_between("lower_90", "upper_90").mean(),
        error=(pl.col("estimate") - pl.col("truth")).abs().mean(),
    )


def agreement(ours: pl.DataFrame, means: np.ndarray, sds: np.ndarray) -> tuple[float, float]:
    """The mean distance in posterior sds, and the median ratio of sds."""
    distances, ratios = abs(ours["estimate"].to_numpy() - means) / sds, ours["sd"].to_numpy() / sds
    return round(float(distances.mean()), 3), round(float(np.median(ratios)), 3)


def coverage() -> None:
    for term in ("spatial", "rw", "s"):
        print(term, covered(term, 100).rows(named=True))


def engines() -> None:
    for term in ("spatial", "rw", "s"):
        case = simulate(term, 0)
        fast, nuts = (case.estimates(engine=each, draws=3000) for each in ("fast", "nuts"))
        print(term, agreement(fast, nuts["estimate"].to_numpy(), nuts["sd"].to_numpy()))


def icar() -> None:
    """BYM2 as its authors write it, on PyMC's own ICAR."""
    import nutpie
    import pymc as pm

    case, adjacent = simulate("spatial", 1, islands=0), np.zeros((SIDE**2, SIDE**2), dtype=int)
    adjacent[*grid_pairs()] = 1
    adjacent += adjacent.T
    inverse = np.linalg.pinv(np.diag(adjacent.sum(axis=1)) - adjacent, 1e-9, hermitian=True)
    typical = np.exp(np.log(inverse.diagonal()).mean())
    with pm.Model() as model:
        share, scale = pm.Beta("share", 0.5, 0.5), pm.Weibull("scale", 2, 2**0.5)
        smooth, own = pm.ICAR("smooth", W=adjacent), pm.Normal("own", shape=SIDE**2)
        mixed = pm.math.sqrt(share / typical) * smooth + pm.math.sqrt(1 - share) * own
        chance = pm.Deterministic("chance", pm.math.sigmoid(pm.Normal("a", 0, 2.5) + scale * mixed))
        area = case.survey["area"].to_numpy()
        yes, asked = (np.bincount(area, each, SIDE**2) for each in (case.survey["y"], None))
        pm.Binomial("y", asked, chance, observed=yes)
    trace = nutpie.sample(
        nutpie.compile_pymc_model(model), draws=2000, chains=2, seed=1, progress_bar=False
    )
    draws = np.concatenate(trace.posterior["chance"].values)
    print("ICAR", agreement(case.estimates(draws=3000), draws.mean(axis=0), draws.std(axis=0)))


def speed() -> None:
    areas = read("us2016/county_areas.csv")
    pairs = pl.read_csv(data_folder() / "us2016/county_neighbours.csv", infer_schema=False)
    survey = read("us2016/ces2016.csv.gz").drop_nulls("CC16_335")
    survey = survey.with_columns(
        y=pl.col("CC16_335") == 1, area_id=pl.col("countyfips").cast(pl.String).str.zfill(5)
    ).join(areas, on="area_id")
    plain = "share_college + share_urban + (1 | gender) + (1 | race) + (1 | educ) + (1 | state) + (1 | area_id)"
    without = median_seconds(lambda: mrp.fit(plain, survey, "y"), 3)
    spatial = median_seconds(
        lambda: mrp.fit(f"{plain} + spatial(area_id)", survey, "y", neighbours=pairs), 3
    )
    print(f"Counties: {spatial:.2f} s, {spatial / without:.1f} times {without:.2f} s", flush=True)
    print(f"nutpie takes {nutpie_seconds(survey, areas, pairs) / spatial:.0f} times as long")


def nutpie_seconds(survey: pl.DataFrame, areas: pl.DataFrame, pairs: pl.DataFrame) -> float:
    """The same model, non-centred as Morris and others (2019) write it: 2 chains of 500 + 1,000."""
    import nutpie
    import pymc as pm

    groups, numbers = (
        ["gender", "race", "educ", "state", "area_id"],
        ["share_college", "share_urban"],
    )
    cells = survey.group_by(*groups, *numbers).agg(pl.sum("y"), pl.len())
    ids = pl.Enum(areas["area_id"])
    one, other = (each.cast(ids).to_physical().to_numpy() for each in pairs)
    started = perf_counter()
    with pm.Model() as model:
        values = cells.select((pl.col(numbers) - pl.col(numbers).mean()) / pl.col(numbers).std())
        eta = pm.Normal("a", 0, 2.5) + pm.math.dot(
            values.to_numpy(), pm.Normal("b", 0, 2.5, shape=2)
        )
        for name in groups:
            codes = cells[name].rank("dense").to_numpy().astype(int) - 1
            eta += (
                pm.HalfNormal(f"s {name}", 1) * pm.Normal(name, shape=int(codes.max()) + 1)[codes]
            )
        # The wide normal holds islands and the mean.
        smooth = pm.Normal("smooth", 0, 5, shape=areas.height)
        pm.Potential("links", -0.5 * ((smooth[one] - smooth[other]) ** 2).sum())
        eta += pm.HalfNormal("s", 1) * smooth[cells["area_id"].cast(ids).to_physical().to_numpy()]
        pm.Binomial("y", n=cells["len"].to_numpy(), logit_p=eta, observed=cells["y"].to_numpy())
    compiled = nutpie.compile_pymc_model(model)
    nutpie.sample(compiled, draws=1000, tune=500, chains=2, seed=1, progress_bar=False)
    return perf_counter() - started


if __name__ == "__main__":
    for part in (coverage, engines, icar, speed):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
