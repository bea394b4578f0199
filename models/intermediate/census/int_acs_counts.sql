select * exclude (levels) from {{ ref('mrp_warehouse', 'int_acs_cells') }}
