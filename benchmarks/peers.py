"""Time other programs on a case. Each returns seconds, or None if it isn't installed."""

import os
import shutil
import subprocess
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from real_data import FIXED, Case

R_SCRIPT = """
arguments <- commandArgs(TRUE)
if (!requireNamespace(arguments[1], quietly = TRUE)) quit(status = 3)
cells <- read.csv(arguments[2], colClasses = c(area_id = "character", state = "character"))
for (name in intersect(c("race", "sex", "education", "age"), names(cells))) cells[[name]] <- factor(cells[[name]])
fit <- if (arguments[1] == "lme4") lme4::glmer else glmmTMB::glmmTMB
model <- as.formula(paste("cbind(successes, trials - successes) ~", arguments[3]))
cat(system.time(suppressMessages(fit(model, data = cells, family = binomial)))[["elapsed"]])
"""


def median_seconds(work: Callable[[], object], repeats: int = 7) -> float:
    """The first call, which may load or compile, is not counted."""
    work()
    times = []
    for _ in range(repeats):
        started = perf_counter()
        work()
        times.append(perf_counter() - started)
    return median(times)


def gpboost(case: Case) -> float | None:
    if not find_spec("gpboost"):
        return None
    import gpboost

    groups = np.column_stack([case.codes(group) for group in case.groups])
    fixed = np.column_stack([np.ones(case.cells.height), case.cells[FIXED].to_numpy()])
    trials = case.cells["trials"].to_numpy().astype(float)

    def fit() -> None:
        model = gpboost.GPModel(
            group_data=groups,
            likelihood="binomial_logit",
            weights=trials,
            matrix_inversion_method="cholesky",
        )
        model.fit(y=case.cells["successes"].to_numpy() / trials, X=fixed)

    return median_seconds(fit, 5)


def r_package(package: str, case: Case) -> float | None:
    """Uses the Rscript that RSCRIPT names, or the one on the path."""
    if not (rscript := shutil.which(os.environ.get("RSCRIPT", "Rscript"))):
        return None
    with TemporaryDirectory() as folder:
        script, cells = Path(folder, "fit.R"), Path(folder, "cells.csv")
        script.write_text(R_SCRIPT)
        case.cells.write_csv(cells)
        run = subprocess.run(
            [rscript, script, package, cells, case.formula], capture_output=True, check=False
        )
    if run.returncode == 3:
        return None
    run.check_returncode()
    return float(run.stdout)


def pymc(case: Case) -> float:
    """The usual non-centred model: 2 chains of 500 + 1,000 with nutpie, compiling included."""
    import nutpie
    import pymc as pm

    started = perf_counter()
    with pm.Model() as model:
        slopes = pm.Normal("slopes", 0, 2.5, shape=len(FIXED))
        eta = pm.Normal("intercept", 0, 2.5) + pm.math.dot(case.cells[FIXED].to_numpy(), slopes)
        for number, group in enumerate(case.groups):
            codes = case.codes(group).to_numpy().astype(int)
            effects = pm.HalfNormal(f"scale{number}", 1) * pm.Normal(
                f"z{number}", shape=int(codes.max()) + 1
            )
            eta += effects[codes]
        trials, successes = case.cells["trials"].to_numpy(), case.cells["successes"].to_numpy()
        pm.Binomial("answers", n=trials.astype(int), logit_p=eta, observed=successes)
    compiled = nutpie.compile_pymc_model(model)
    nutpie.sample(compiled, draws=1000, tune=500, chains=2, seed=1, progress_bar=False)
    return perf_counter() - started
