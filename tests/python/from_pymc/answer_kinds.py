"""Write answer_kinds.json: each kind of answer by a PyMC model that shares no code with ours.

PYTHONPATH=tests/python python tests/python/from_pymc/answer_kinds.py
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import nutpie
import pymc as pm
from test_answer_kinds import SLOPES, simulate


def posterior_of(survey, x):
    area, sex = survey["area_id"].to_numpy(), survey["sex"].to_numpy()
    x = (x - x[area].mean()) / x[area].std()

    def predictor(name):
        b = pm.Normal(f"{name}_b", 0, 2.5, shape=3)
        by_area = b[0] + b[1] * x + pm.HalfNormal(f"{name}_s", 1) * pm.Normal(f"{name}_z", shape=12)
        return by_area[:, None] + b[2] * np.array([0, 1])

    def chain(name, order):
        position, left, shares = np.argsort(order)[survey[name].to_numpy()], 1.0, []
        for stage in range(len(order) - 1):
            logits, reached = predictor(f"{name}{stage}"), position >= stage
            pm.Bernoulli(
                f"{name}{stage}",
                logit_p=logits[area[reached], sex[reached]],
                observed=position[reached] > stage,
            )
            shares.append(left * (1 - pm.math.sigmoid(logits)))
            left = left * pm.math.sigmoid(logits)
        pm.Deterministic(
            name, pm.math.stack([*shares, left], axis=2).mean(axis=1)[:, np.argsort(order)]
        )

    with pm.Model() as model:
        chain("party", np.argsort(-np.bincount(survey["party"])))
        chain("agree", np.arange(4))
        ratings, mean = survey["rating"].to_numpy(), predictor("rating")
        pm.Normal(
            "ratings",
            mean[area, sex],
            pm.HalfNormal("residual", 1),
            observed=(ratings - ratings.mean()) / ratings.std(),
        )
        pm.Deterministic(
            "rating", ratings.mean() + ratings.std() * mean.mean(axis=1, keepdims=True)
        )
        latent = predictor("score")
        latent -= latent[area, sex].mean()
        items = survey[[f"i{j}" for j in range(5)]].to_numpy()
        person, item = np.nonzero(~np.isnan(items))
        slopes = pm.HalfNormal("slopes", 2.5, shape=5) * np.sign(SLOPES)
        scores = latent[area, sex] + pm.Normal("own", shape=700)
        logits = slopes[item] * scores[person] + pm.Normal("intercepts", 0, 2.5, shape=5)[item]
        pm.Bernoulli("items", logit_p=logits, observed=items[person, item].astype(int))
        pm.Deterministic(
            "score", latent.mean(axis=1, keepdims=True) / pm.math.sqrt(1 + latent[area, sex].var())
        )
    compiled = nutpie.compile_pymc_model(model)
    posterior = nutpie.sample(
        compiled, draws=1200, tune=400, chains=2, seed=1, target_accept=0.9, progress_bar=False
    ).posterior

    return {
        name: np.concatenate(posterior[name].values)
        for name in ("party", "agree", "rating", "score")
    }


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        _, _, survey, x, _ = simulate(Path(scratch), 12, 700)
    figures = {
        name: {
            "mean": draws.mean(axis=0).round(5).tolist(),
            "sd": draws.std(axis=0).round(5).tolist(),
        }
        for name, draws in posterior_of(survey, x).items()
    }
    Path(__file__).with_suffix(".json").write_text(json.dumps(figures) + "\n")
