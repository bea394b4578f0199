"""The `mrpw` command. Subcommands import their dependencies lazily, to keep startup fast."""

import argparse
import atexit
import gc
import json
import logging
import os
import signal
from importlib.metadata import version
from pathlib import Path

from mrp_warehouse.errors import MrpError
from mrp_warehouse.utils.console import log_info

GC_THRESHOLD = 100_000
SIGNAL_EXIT_CODE_BASE = 128


def main(argv: list[str] | None = None) -> int:
    """Run the subcommand in `argv` (default: the process's arguments) and return the exit code."""
    arguments = _build_parser().parse_args(argv)
    try:
        return 0 if arguments.run(arguments) else 1
    except MrpError as error:
        log_info(f"Error: {error}")
    except OSError as error:
        log_info(f"Error: {error.filename or 'a file'}: {error.strerror or error}.")
    return 1


def _build_parser() -> argparse.ArgumentParser:
    """Return the parser. Each subcommand sets `run`, a handler that returns True on success."""
    parser = argparse.ArgumentParser(
        prog="mrpw", description="District estimates from national surveys."
    )
    parser.add_argument("--version", action="version", version=version("mrp-warehouse"))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    build_parser = subparsers.add_parser("build", help="build a study and publish its tables")
    check_parser = subparsers.add_parser(
        "check", help="list every problem in a study and its files"
    )
    for subparser, handler in [(build_parser, _run_build), (check_parser, _run_check)]:
        subparser.add_argument("study", type=Path)
        subparser.add_argument(
            "--data-dir", type=Path, help="base directory of the study's paths (default: its own)"
        )
        subparser.set_defaults(run=handler)
    build_parser.add_argument("--out", type=Path, help="where to publish (default: ./warehouse)")
    build_parser.add_argument(
        "--profiles-dir", type=Path, help="a folder with another dbt profiles.yml"
    )

    init_parser = subparsers.add_parser(
        "init", help="write a commented study with simulated inputs"
    )
    init_parser.add_argument("folder", type=Path)
    init_parser.add_argument(
        "--demo", action="store_true", help="write the full demo, not a small study"
    )
    init_parser.set_defaults(run=_run_init)

    query_parser = subparsers.add_parser("query", help="run SQL on a published database")
    query_parser.add_argument("sql")
    query_parser.add_argument(
        "--csv", nargs="?", const="-", metavar="FILE", help="write CSV, to FILE or the terminal"
    )
    query_parser.add_argument(
        "--private",
        action="store_true",
        help="query the last build's private tables: respondents, respondent_areas, frame_cells",
    )
    query_parser.set_defaults(run=_run_query)

    report_parser = subparsers.add_parser(
        "report", help="write a published database's HTML report again"
    )
    report_parser.add_argument(
        "--to", type=Path, metavar="FILE", help="default: report.html in the study's folder"
    )
    report_parser.set_defaults(run=_run_report)

    postgres_parser = subparsers.add_parser(
        "postgres", help="copy a published database to MRP_POSTGRES_URL"
    )
    postgres_parser.add_argument("--schema", help="default: the study's name")
    postgres_parser.add_argument(
        "--draws", action="store_true", help="also fill the tables of draws"
    )
    postgres_parser.set_defaults(run=_run_postgres)
    for subparser in (query_parser, report_parser, postgres_parser):
        subparser.add_argument(
            "--database", type=Path, help="a file or its folder (default: ./warehouse)"
        )

    subparsers.add_parser("schema", help="print the study file's JSON Schema").set_defaults(
        run=_run_schema
    )

    fetch_parser = subparsers.add_parser(
        "fetch-acs", help="download census tables; the key is CENSUS_API_KEY"
    )
    fetch_parser.add_argument("--year", type=int, required=True)
    fetch_parser.add_argument(
        "--geography", required=True, choices=["state", "cd", "sldu", "sldl", "county", "tract"]
    )
    fetch_parser.add_argument(
        "--out", type=Path, required=True, help="the folder that the study's `acs` names"
    )
    fetch_parser.add_argument("--release", choices=["acs5", "acs1"], default="acs5")
    fetch_parser.add_argument(
        "--states", nargs="+", default=[], help="postal or FIPS codes (default: all)"
    )
    fetch_parser.add_argument("--age", action="store_true", help="also the tables for age")
    fetch_parser.set_defaults(run=_run_fetch_acs)
    return parser


def _run_build(arguments: argparse.Namespace) -> bool:
    _reduce_garbage_collection()
    from mrp_warehouse.dbt.runner import build_study

    # dbt would wait for a running fit. Exiting immediately is safe: publishing is the last step.
    signal.signal(signal.SIGINT, _exit_immediately)
    # On a full disk, every line that dbt fails to log would print a traceback.
    logging.raiseExceptions = False
    return build_study(arguments.study, arguments.data_dir, arguments.out, arguments.profiles_dir)


def _reduce_garbage_collection() -> None:
    """Collect less often: finding cycles among dbt's millions of objects takes 10% of a build."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)


def _exit_immediately(signal_number: int, frame: object) -> None:
    log_info("Stopped. The next build resumes from the completed fits.")
    os._exit(SIGNAL_EXIT_CODE_BASE + signal_number)


def _run_check(arguments: argparse.Namespace) -> bool:
    _reduce_garbage_collection()
    from mrp_warehouse.dbt.runner import check_study

    return check_study(arguments.study, arguments.data_dir)


def _run_init(arguments: argparse.Namespace) -> bool:
    from mrp_warehouse.demo.starter import write_starter

    study = write_starter(arguments.folder, arguments.demo)
    log_info(f'Wrote {study} and its simulated inputs. Next: mrpw build "{study}"')
    return True


def _run_query(arguments: argparse.Namespace) -> bool:
    from mrp_warehouse.publishing import querying

    if arguments.private:
        connection = querying.open_private_database(arguments.database)
    else:
        connection = querying.open_database(querying.find_database(arguments.database))
    with connection:
        querying.run_query(connection, arguments.sql, arguments.csv)
    return True


def _run_fetch_acs(arguments: argparse.Namespace) -> bool:
    from mrp_warehouse.census_api import AcsRequest, fetch_acs

    acs_request = AcsRequest(
        arguments.year,
        arguments.geography,
        arguments.release,
        tuple(arguments.states),
        arguments.age,
    )
    log_info(f"Wrote {len(fetch_acs(acs_request, arguments.out))} tables to {arguments.out}")
    return True


def _run_report(arguments: argparse.Namespace) -> bool:
    from mrp_warehouse.publishing.ownership import validate_destinations
    from mrp_warehouse.publishing.querying import find_database, open_database
    from mrp_warehouse.publishing.report.writer import write_report

    database = find_database(arguments.database)
    destination = arguments.to or database.with_suffix("") / "report.html"
    if not arguments.to:
        validate_destinations([destination.absolute()], [])
    with open_database(database) as connection:
        write_report(connection, database.with_suffix(""), destination)
    log_info(f"Wrote {destination}")
    return True


def _run_postgres(arguments: argparse.Namespace) -> bool:
    from mrp_warehouse.publishing.postgres import publish_to_postgres
    from mrp_warehouse.publishing.querying import find_database

    schema = publish_to_postgres(
        find_database(arguments.database), arguments.schema, arguments.draws
    )
    log_info(f"Published to the PostgreSQL schema {schema}")
    return True


def _run_schema(arguments: argparse.Namespace) -> bool:
    from mrp_warehouse.config.json_schema import build_study_json_schema

    print(json.dumps(build_study_json_schema(), indent=1))
    return True
