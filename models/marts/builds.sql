select
    build_id,
    study_name,
    study_hash,
    input_hashes,
    versions,
    seed,
    started_at,
    format_version,
    is_simulated,
    study_text,
    history_builds::integer as history_builds
from {{ ref('mrp_warehouse', 'raw_study') }}
