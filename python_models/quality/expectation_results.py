from mrp_warehouse.checks.runner import validate_in_worker
from mrp_warehouse.checks.suites import build_area_suites, build_survey_suite
from mrp_warehouse.dbt.model_utils import load_sources, suppress_tracebacks, unpack_table


@suppress_tracebacks()
def model(dbt, session):
    study = dbt.ref("mrp_warehouse", "stg_study__sources")
    surveys = dbt.ref("mrp_warehouse", "int_audit_inputs")
    geographies = dbt.ref("mrp_warehouse", "int_geography_inputs")
    sources = load_sources(study)
    survey_tables = [
        unpack_table(surveys, name, "input_id") for name in ("respondents", "levels", "zips")
    ]
    areas = [unpack_table(geographies, name, "geography") for name in ("attributes", "areas")]
    suites = [
        build_survey_suite(sources, survey, *survey_tables)
        for survey in sources.get_inputs("survey")
    ]
    return validate_in_worker([*suites, *build_area_suites(sources, *areas)])
