-- The quality gate: no fit or mart is built until this passes.
select message
from {{ ref('mrp_warehouse', 'input_problems') }}
where severity = 'error'
