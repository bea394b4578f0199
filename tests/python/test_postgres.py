"""Publishing to the throw-away server that MRP_TEST_POSTGRES_URL names."""

import os
import shutil
import subprocess
import threading
from uuid import uuid4

import duckdb
import pandas as pd
import psycopg
import pytest
import sqlalchemy

from mrp_warehouse.cli import main

ESTIMATES = "select estimate from {}.estimates order by question, area_id"


@pytest.fixture
def url(monkeypatch):
    if not (address := os.environ.get("MRP_TEST_POSTGRES_URL")):
        pytest.skip("MRP_TEST_POSTGRES_URL does not name a server")
    monkeypatch.setenv("MRP_POSTGRES_URL", address)
    return address


@pytest.fixture
def server(url):
    with psycopg.connect(url, autocommit=True) as connection:
        yield connection


@pytest.fixture
def schema(server):
    name = f"test_{uuid4().hex}"
    yield name
    server.execute(f"drop schema if exists {name} cascade; drop role if exists {name}")


def publish(database, schema, *options):
    return main(["postgres", "--database", str(database), "--schema", schema, *options])


def changed(starter, tmp_path, sql):
    with duckdb.connect(shutil.copy(starter.database, tmp_path)) as connection:
        connection.execute(sql)
    return tmp_path


def test_psql_sqlalchemy_and_pandas_read_the_same_estimates(starter, url, server, schema):
    assert publish(starter.out, schema, "--draws") == 0
    expected = starter.query(ESTIMATES.format("main"))["estimate"].to_list()
    printed = subprocess.run(
        ["psql", url, "-Atc", ESTIMATES.format(schema)], capture_output=True, text=True, check=True
    )
    assert list(map(float, printed.stdout.split())) == expected

    engine = sqlalchemy.create_engine(
        url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sqlalchemy.NullPool
    )
    table = sqlalchemy.Table(
        "estimates", sqlalchemy.MetaData(), schema=schema, autoload_with=engine
    )
    with engine.connect() as connection:
        assert (
            connection.scalars(
                sqlalchemy.select(table.c.estimate).order_by("question", "area_id")
            ).all()
            == expected
        )
    assert table.c.estimate.comment.startswith("The posterior mean")
    parquet = pd.read_parquet(starter.out / "starter/parquet/estimates.parquet")
    assert parquet.sort_values(["question", "area_id"])["estimate"].tolist() == expected
    assert server.execute(
        f"select min(cardinality(draws)) from {schema}.estimate_draws"
    ).fetchone() == (1000,)


def test_grants_and_views_survive_a_republish_with_other_columns(starter, server, schema, tmp_path):
    assert publish(starter.out, schema) == 0
    server.execute(f"create view {schema}.mine as select * from {schema}.estimates_wide")
    server.execute(f"create role {schema}; grant select on {schema}.estimates_wide to {schema}")
    assert (
        publish(
            changed(
                starter, tmp_path, f"alter table estimates_wide rename minimum_wage to {'x' * 80}"
            ),
            schema,
        )
        == 0
    )
    assert server.execute(
        f"select count(environment_first), count(minimum_wage) from {schema}.mine"
    ).fetchone() == (27, 0)
    assert server.execute(
        f"select has_table_privilege('{schema}', '{schema}.estimates_wide', 'select')"
    ).fetchone() == (True,)


def test_a_polling_reader_always_sees_one_whole_build(starter, server, schema, tmp_path):
    other = changed(
        starter, tmp_path, "update estimates set estimate = 2; update builds set seed = 2"
    )
    assert publish(starter.out, schema) == 0
    codes = []
    publisher = threading.Thread(
        target=lambda: codes.extend(publish(each, schema) for each in [other, starter.out] * 3)
    )
    publisher.start()
    seen = set()
    while publisher.is_alive():
        seen.add(
            server.execute(
                f"select count(*), bool_and(estimate = 2), min(seed) from {schema}.estimates, {schema}.builds"
            ).fetchone()
        )
    assert codes == [0] * 6
    assert seen == {(54, False, 1), (54, True, 2)}


def test_draws_and_user_tables_are_left_out_by_default(starter, server, schema, tmp_path):
    assert publish(changed(starter, tmp_path, "create table notes as from fits"), schema) == 0
    assert server.execute(
        f"select count(estimate), count(draws), to_regclass('{schema}.notes') from {schema}.modelled_shares"
    ).fetchone() == (starter.table("modelled_shares").height, 0, None)


def test_republish_works_in_a_logical_publication(starter, server, schema):
    assert publish(starter.out, schema) == 0
    # As an earlier release left it.
    server.execute(f"alter table {schema}.fits replica identity default")
    server.execute(f"create publication {schema} for table {schema}.estimates, {schema}.fits")
    try:
        assert publish(starter.out, schema) == 0
    finally:
        server.execute(f"drop publication {schema}")
    assert server.execute(f"select count(*) from {schema}.estimates").fetchone() == (54,)


def test_wide_table_is_split_and_its_columns_stay_in_their_tables(
    starter, server, schema, tmp_path
):
    def publish_questions(numbers):
        columns = ", ".join(f"{number}.5::double as q{number}" for number in numbers)
        statements = f"""
            create or replace table estimates_wide as select geography, area_id, area_name, period, {columns}, is_simulated from estimates_wide;
            comment on table estimates_wide is 'Wide.'; comment on column estimates_wide.is_simulated is 'Mark.'"""
        assert publish(changed(starter, tmp_path, statements), schema) == 0
        return server.execute(
            f"select count(*), min(first.q1), min(second.q1700) from {schema}.estimates_wide as first "
            f"join {schema}.estimates_wide_2 as second using (geography, area_id, period)"
        ).fetchone()

    assert publish_questions(range(1, 1701)) == (27, 1.5, 1700.5)
    assert publish_questions([1700]) == (27, None, 1700.5)


def test_someone_else_s_table_stops_the_whole_transaction(starter, server, schema, capsys):
    server.execute(f"create schema {schema}; create table {schema}.fits as select 1 as mine")
    assert publish(starter.out, schema) == 1
    assert "didn't publish it" in capsys.readouterr().err
    assert server.execute(
        f"select tablename from pg_tables where schemaname = '{schema}'"
    ).fetchall() == [("fits",)]


@pytest.mark.parametrize("password", ["hunter2", "hunter2%zz"])
def test_a_password_is_never_shown(starter, url, monkeypatch, capsys, password):
    monkeypatch.setenv("MRP_POSTGRES_URL", f"postgresql://nobody:{password}@{url.split('@')[1]}")
    assert publish(starter.out, "unused") == 1
    assert "hunter2" not in capsys.readouterr().err
