with splits as (
    select * from {{ study_table('unit_splits') }}
),

all_units as (
    select * from {{ ref('mrp_warehouse', 'int_unit_populations') }}
),

by_shape as (
    select
        units,
        {{ place_key('raw_area') }} as unit_key,
        {{ place_key('raw_unit') }} as finer_key,
        unit_share as land_share
    from {{ ref('mrp_warehouse', 'shape_overlaps') }}
    where geography is null and raw_unit is not null
),

key_lengths as (
    select distinct
        splits.units,
        splits.finer_units,
        length(all_units.unit_key) as key_length
    from splits
    inner join all_units using (units)
    where splits.nests_by_key
),

-- A block's GEOID starts with its tract's. Keys have lost their first zeros, so a start of another
-- length may match by chance.
by_key as (
    select
        key_lengths.units,
        coarse.unit_key,
        finer.unit_key as finer_key,
        1.0::double as land_share
    from key_lengths
    inner join all_units as finer on key_lengths.finer_units = finer.units
    inner join all_units as coarse
        on key_lengths.units = coarse.units and left(finer.unit_key, key_lengths.key_length) = coarse.unit_key
    qualify
        length(finer_key) - key_lengths.key_length
        = mode(length(finer_key) - key_lengths.key_length) over (partition by key_lengths.units)
),

pieces as (
    select * from by_shape
    union
    select * from by_key
),

peopled as (
    select
        splits.geography,
        splits.finer_units,
        pieces.*,
        pieces.land_share * finer.population as people
    from pieces
    inner join splits using (units)
    inner join all_units as finer on splits.finer_units = finer.units and pieces.finer_key = finer.unit_key
)

select
    geography,
    units,
    unit_key,
    finer_units,
    finer_key,
    coalesce(people / nullif(sum(people) over by_unit, 0), land_share / sum(land_share) over by_unit) as people_share
from peopled
window by_unit as (partition by geography, units, unit_key)
