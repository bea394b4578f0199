-- A survey's own `only` has no row in `int_conditions_met`: what it leaves out has no levels.
select
    cuts.fit_id,
    cuts.input_id,
    cuts.filter_name,
    cuts.variable_name,
    levels.level_key,
    min(levels.level_name) as level_name,
    not bool_and(coalesce(filters.has_passed, true)) as is_split
from {{ study_table('frame_cuts') }} as cuts
inner join {{ ref('mrp_warehouse', 'int_pattern_levels') }} as levels
    on cuts.input_id = levels.input_id and cuts.variable_name = levels.field_name and levels.field_role = 'variable'
left join {{ ref('mrp_warehouse', 'int_conditions_met') }} as filters
    on
        levels.input_id = filters.input_id and levels.pattern_row = filters.row_number
        and cuts.question = filters.question and cuts.filter_name = filters.filter_name
where levels.level_key is not null
group by cuts.fit_id, cuts.input_id, cuts.question, cuts.filter_name, cuts.variable_name, levels.level_key
having bool_or(coalesce(filters.has_passed, true))
