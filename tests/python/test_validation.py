"""Validation tables against independent arithmetic; resuming; and a real Dask cluster."""

import os
import signal
import subprocess
import time

import numpy as np
import polars as pl
import pytest
import yaml
from building import EXAMPLES, SCRIPTS, environment, mrpw_build, write_study
from simulation import simulate

STUDY = """
name: checked
surveys: [{name: s, path: survey.csv, weight: weight}]
questions: [{name: q, column: answer, positive: 1, negative: 0}]
geographies: [{name: g, area: area, frame: {path: frame.csv}}]
model: {formula: income + (1 | race) + (1 | education) + (1 | area) + (1 | state), draws: 400}
validation:
  split_samples: [{sizes: [500, 2000], repeats: 30, paper_models: true}]
  cross_validation: {paper_models: true, formulas: {with_sex: income + sex + (1 | race) + (1 | education) + (1 | area) + (1 | state)}}
  outside:
    - {name: truth, question: q, geography: g, results: {path: truth.csv, share: truth}, proxies: {halved: {path: truth.csv, share: half}}}
  model_checks: {variables: [sex, rare]}
"""
TABLES = ("validation_scores", "validation_by_size", "validation_by_area", "estimates")


@pytest.fixture(scope="module")
def simulation():
    return simulate(20_000, 150, seed=2)


@pytest.fixture(scope="module")
def build(folder, simulation):
    survey = simulation.survey.with_columns(rare=np.digitize(np.arange(20_000), [3, 5000]))
    truth = simulation.truth.with_columns(half=pl.col("truth") / 2)
    study = write_study(
        folder, STUDY, survey_csv=survey, frame_csv=simulation.frame, truth_csv=truth
    )
    return mrpw_build(study, folder / "out").succeeded()


def score(build, check, method, **filters):
    return build.table("validation_scores", check_name=check, method=method, **filters).row(
        0, named=True
    )


def test_raw_means_score_as_in_a_split_made_by_hand(build, simulation):
    errors, true_errors = [], []
    for seed in range(60):
        shuffled = simulation.survey.sample(fraction=1, shuffle=True, seed=seed)
        baseline, sample = (
            part.group_by("area").agg(pl.mean("answer"))
            for part in (shuffled[:15_000], shuffled[-2000:])
        )
        both = baseline.join(sample, on="area").join(simulation.truth, on="area")
        errors.append((both["answer"] - both["answer_right"]).abs().mean())
        true_errors.append((both["truth"] - both["answer_right"]).abs().mean())
    direct = score(build, "split_sample", "direct", sample_size=2000)
    assert direct["mean_absolute_error"] == pytest.approx(np.mean(errors), rel=0.04)
    assert direct["net_error"] == pytest.approx(np.mean(true_errors), rel=0.04)


def test_mrp_wins_most_where_areas_have_fewest_respondents(build):
    assert score(build, "split_sample", "mrp", sample_size=500)["beats_direct_by_repeat"] == 1
    bands = dict(
        build.table("validation_by_size", method="mrp", sample_size=2000)[
            "fewest_respondents", "beats_direct"
        ].rows()
    )
    assert bands[1] > bands[10] > 0.5
    by_area = build.table(
        "validation_by_area", check_name="split_sample", method="mrp", sample_size=500
    )
    assert by_area["mean_absolute_error"].mean() == pytest.approx(
        score(build, "split_sample", "mrp", sample_size=500)["mean_absolute_error"]
    )


def test_cross_validation_ranks_models_and_whole_areas_are_harder(build):
    losses = dict(
        build.table("validation_scores", check_name="cross_validation_respondents")[
            "method", "log_loss"
        ].rows()
    )
    assert losses["with_sex"] < losses["mrp"] < losses["full_geography"] < np.log(2)
    assert losses["mrp"] < losses["demographics_only"]
    assert score(build, "cross_validation_areas", "mrp")["log_loss"] > losses["mrp"]


def test_held_out_respondents_show_no_skill_on_answers_that_are_noise(tmp_path, simulation):
    noise = np.random.default_rng(1).integers(0, 2, 20_000)
    text = STUDY.split("model:")[0] + (
        "model: {formula: (1 | area), draws: 100}\nvalidation: {cross_validation: {folds: 5}}"
    )
    study = write_study(
        tmp_path,
        text,
        survey_csv=simulation.survey.with_columns(answer=noise),
        frame_csv=simulation.frame,
    )
    build = mrpw_build(study, tmp_path / "out").succeeded()
    assert abs(score(build, "cross_validation_respondents", "mrp")["correlation"]) < 0.15


def test_outside_results_are_scored(build, simulation):
    both = build.table("estimates").join(simulation.truth, left_on="area_id", right_on="area")
    mrp = score(build, "truth", "mrp")
    assert mrp["mean_absolute_error"] == pytest.approx(
        (both["estimate"] - both["truth"]).abs().mean()
    )
    assert mrp["coverage_90"] == pytest.approx(
        both["truth"].is_between(both["lower_90"], both["upper_90"]).mean()
    )
    assert score(build, "truth", "halved")["correlation"] == pytest.approx(1)
    assert 0.83 < score(build, "truth", "direct")["coverage_90"] < 0.97


def test_model_checks_find_the_omitted_variable_and_hide_small_groups(build):
    checks = build.table("model_checks").with_columns(
        fits=pl.col("observed").is_between("lower_90", "upper_90")
    )
    assert checks.filter(variable="race")["fits", "is_in_model"].unique().rows() == [(True, True)]
    assert checks.filter(variable="sex")["fits", "is_in_model"].unique().rows() == [(False, False)]
    assert checks.filter(variable="rare")["level"].to_list() == ["2"]


def test_direct_intervals_are_wilson_s_on_the_effective_size(build, simulation):
    rows = simulation.survey.filter(area="area_00003")
    size = rows["weight"].sum() ** 2 / (rows["weight"] ** 2).sum()
    share, z = np.average(rows["answer"], weights=rows["weight"]), 1.6448536
    upper = (
        share + z**2 / (2 * size) + z * np.sqrt(share * (1 - share) / size + z**2 / (4 * size**2))
    ) / (1 + z**2 / size)
    assert build.table("direct_estimates", area_id="area_00003")[
        "upper_90"
    ].item() == pytest.approx(upper)


def start_build(folder, out, **variables):
    command = [SCRIPTS / "mrpw", "build", folder / "study.yml", "--out", out]
    process = subprocess.Popen(
        command, env=environment(**variables), stderr=subprocess.PIPE, text=True
    )
    pieces = out / ".private" / "validation" / "checked"
    while process.poll() is None and not list(pieces.glob("*.arrow")):
        time.sleep(0.02)
    return process, pieces


def test_ctrl_c_stops_at_once_and_the_next_build_resumes(build, folder):
    process, pieces = start_build(folder, folder / "resumed", MRP_WORKERS=2)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=20)[1]
    saved = {path: path.stat().st_mtime_ns for path in pieces.glob("*.arrow")}
    assert 0 < len(saved) < 16
    assert not list((folder / "resumed").glob("*.duckdb"))

    resumed = mrpw_build(folder / "study.yml", folder / "resumed").succeeded()
    assert saved == {path: path.stat().st_mtime_ns for path in saved}
    assert resumed.line_with("validation: 16 of 16")
    assert resumed.table("validation_scores").equals(build.table("validation_scores"))


def test_a_dask_cluster_gives_the_same_numbers_although_a_worker_is_killed(build, folder):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        process, pieces = start_build(
            folder, folder / "dask", MRP_DASK_SCHEDULER=cluster.scheduler_address
        )
        assert any(client.processing().values())
        os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
        assert len(list(pieces.glob("*.arrow"))) < 16
        console = process.communicate(timeout=300)[1]
    assert process.returncode == 0, console
    on_dask = type(build)(0, console, folder / "dask")
    for name in TABLES:
        assert on_dask.table(name).equals(build.table(name)), name


def test_on_the_ces_mrp_from_2500_beats_raw_means_from_15000(real_data, tmp_path):
    study = yaml.load((EXAMPLES / "ces2016_validation.yml").read_text(), yaml.SafeLoader)
    study["questions"], study["geographies"] = study["questions"][-1:], study["geographies"][:1]
    study["validation"] = {"split_samples": [{"sizes": [2500, 15_000], "repeats": 20}]}
    build = mrpw_build(
        write_study(tmp_path, study), tmp_path / "out", real_data / "us2016"
    ).succeeded()
    small, large = (
        score(build, "split_sample", "mrp", sample_size=2500),
        score(build, "split_sample", "direct", sample_size=15_000),
    )
    assert small["beats_direct_by_repeat"] == 1
    assert small["mean_absolute_error"] < large["mean_absolute_error"]
