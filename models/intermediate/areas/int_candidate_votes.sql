{#-
A candidate who stands on several lines, as in New York, has all their votes counted for the listed
party among them. Rows with no candidate's name count by their own label.
-#}
with labels as (
    select
        input_id,
        variable_name,
        {{ match_key('party_label') }} as label_key
    from {{ study_table('parties') }}
),

ballot_lines as (
    select
        table_rows.input_id,
        table_rows.row_number,
        table_rows.raw_party as party_label,
        table_rows.raw_contest as contest,
        table_rows.is_repeat,
        table_rows.is_total,
        table_rows.amount as votes,
        coalesce(profiles.parent_key, area_keys.area_key) as own_key,
        {{ match_key("coalesce(table_rows.raw_party, '')") }} as label_key,
        {{ match_key('table_rows.raw_candidate') }} as candidate
    from {{ ref('mrp_warehouse', 'stg_inputs__attribute_rows') }} as table_rows
    semi join labels using (input_id)
    left join {{ ref('mrp_warehouse', 'int_pattern_profiles') }} as profiles using (input_id, pattern_row)
    left join {{ ref('mrp_warehouse', 'int_area_keys') }} as area_keys using (input_id, raw_area)
)

select
    ballot_lines.*,
    coalesce(regexp_matches(ballot_lines.candidate, '^(blank|void|under ?vote|over ?vote)'), false) as is_blank_ballot,
    bool_or(labels.label_key is not null) over by_candidate as is_listed,
    coalesce(
        labels.variable_name,
        arg_max(labels.variable_name, (ballot_lines.votes, labels.variable_name)) over by_candidate
    ) as variable_name
from ballot_lines
left join labels using (input_id, label_key)
where ballot_lines.own_key is not null
window by_candidate as (
    partition by
        ballot_lines.input_id, ballot_lines.own_key,
        if(
            ballot_lines.candidate is null or {{ is_missing_mark('ballot_lines.candidate') }}
            or regexp_matches(ballot_lines.candidate, '^(others?|all others|write.?ins?|scatter.*)$'),
            'row ' || ballot_lines.row_number,
            ballot_lines.candidate
        )
)
