with distinct_values as (
    select
        input_id,
        field_number,
        raw_value,
        sum(pattern_rows)::bigint as row_count,
        min(first_row) as first_row,
        {{ match_key('raw_value') }} as value_key
    from {{ ref('mrp_warehouse', 'stg_inputs__values') }}
    group by input_id, field_number, raw_value
),

value_labels as (
    select
        input_id,
        field_number,
        {{ match_key('code') }} as value_key,
        nullif(trim(min(value_label)), '') as value_label
    from {{ study_table('value_labels') }}
    group by all
),

described as (
    select
        distinct_values.*,
        fields.* exclude (input_id, field_number),
        inputs.kind,
        value_labels.value_label,
        {{ match_key('value_labels.value_label') }} as label_key,
        {{ to_number('distinct_values.raw_value') }} as numeric_value,
        {{ is_missing_mark('distinct_values.raw_value') }} as looks_missing
    from distinct_values
    inner join {{ study_table('fields') }} as fields using (input_id, field_number)
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    left join value_labels using (input_id, field_number, value_key)
),

rules as (
    select
        *,
        {{ match_key('code') }} as code_key
    from {{ study_table('rules') }}
),

-- A code beats a label, a label beats a range, and a rule for blanks also takes `NA`.
matches as (
    select
        described.input_id,
        described.field_number,
        described.raw_value,
        list(rules.rule_number) as rule_numbers,
        arg_min(
            { 'level_name': if(rules.keeps_value, described.numeric_value::varchar, rules.rule_level) },
            [
                rules.code_key is distinct from described.value_key,
                rules.code_key is null,
                rules.rule_level is not null
            ]
        ) as winner
    from described
    inner join rules using (input_id, field_number)
    where
        rules.code_key in (described.value_key, described.label_key)
        or (rules.code_key = '' and described.looks_missing)
        or described.numeric_value between rules.lowest and rules.highest
    group by all
),

-- A select-all question holds lists such as `1,3` or `1 3`, and a list has each of its codes.
unmatched as (
    select
        described.input_id,
        described.field_number,
        described.raw_value,
        if(regexp_matches(described.raw_value, '.[,;|].'), '[,;|]', '[ /]+') as separator
    from described
    anti join matches using (input_id, field_number, raw_value)
    where described.field_role in ('answer', 'filter') and regexp_matches(described.raw_value, '.[,;| /].')
),

parts as (
    select
        *,
        trim(unnest(regexp_split_to_array(raw_value, separator))) as part,
        false as is_whole_code
    from unmatched
    union all
    -- A code may have a comma of its own.
    select
        unmatched.*,
        rules.code as part,
        true as is_whole_code
    from unmatched
    inner join rules using (input_id, field_number)
    where
        regexp_matches(rules.code, '[,;|]')
        and regexp_matches(unmatched.raw_value, '(?i)(^|[,;|]) *' || regexp_escape(rules.code) || ' *([,;|]|$)')
),

keyed_parts as (
    select
        *,
        {{ match_key('part') }} as value_key
    from parts
),

-- So as not to take "Yes, strongly" or "Not sure" for a list, words must also occur on their own.
lists as (
    select
        keyed_parts.input_id,
        keyed_parts.field_number,
        keyed_parts.raw_value,
        list(rules.rule_number) filter (where rules.rule_level is not null) as rule_numbers,
        min(rules.rule_level) as level_name,
        count(distinct rules.rule_level) > 1 as is_mixed
    from keyed_parts
    left join rules
        on
            keyed_parts.input_id = rules.input_id and keyed_parts.field_number = rules.field_number
            and not rules.keeps_value
            and (
                keyed_parts.value_key = nullif(rules.code_key, '')
                or try_cast(keyed_parts.part as integer) between rules.lowest and rules.highest
            )
    left join distinct_values as alone
        on
            keyed_parts.input_id = alone.input_id and keyed_parts.field_number = alone.field_number
            and keyed_parts.value_key = alone.value_key
    group by keyed_parts.input_id, keyed_parts.field_number, keyed_parts.raw_value, keyed_parts.separator
    having
        count(rules.rule_level) > 0
        and case
            when bool_and(regexp_full_match(keyed_parts.part, '\d+')) or bool_or(keyed_parts.is_whole_code) then true
            when keyed_parts.separator = '[ /]+' then bool_and(coalesce(alone.value_key, rules.code_key) is not null)
            else not contains(keyed_parts.raw_value, ', ') or count(distinct alone.value_key) > 1
        end
),

-- What the frames and area files call things decides whether a survey's `NA` is a level, and
-- whether a labelled column is matched by its codes or its labels.
known_levels as (
    select
        field_name,
        coalesce(label_key, value_key) as level_key
    from described
    where kind <> 'survey' and raw_value <> ''
    union
    select
        inputs.owner_name as field_name,
        {{ match_key('areas.raw_area') }} as level_key
    from (select distinct
        input_id,
        raw_area
    from {{ ref('mrp_warehouse', 'stg_inputs__counts') }}) as areas
    inner join {{ study_table('inputs') }} as inputs using (input_id)
),

classified as (
    select
        described.*,
        coalesce(matches.rule_numbers, lists.rule_numbers) as rule_numbers,
        coalesce(matches.winner.level_name, lists.level_name) as matched_level,
        lists.level_name is not null as is_read_as_list,
        case
            when by_label.level_key is not null then described.value_label
            when by_code.level_key is not null or described.field_role <> 'variable'
                then described.raw_value
            when described.kind in ('areas', 'parent', 'units') then described.raw_value
            else coalesce(described.value_label, described.raw_value)
        end as own_level,
        case
            when lists.is_mixed then 'mixed_list'
            when matched_level is not null then 'matched'
            when matches.winner is not null or described.raw_value = '' then 'missing'
            when described.looks_missing and (by_code.level_key is null or described.unlisted <> 'kept')
                then 'missing'
            when described.otherwise_level is not null then 'otherwise'
            else described.unlisted
        end as status
    from described
    left join matches using (input_id, field_number, raw_value)
    left join lists using (input_id, field_number, raw_value)
    left join known_levels as by_code
        on described.field_name = by_code.field_name and described.value_key = by_code.level_key
    left join known_levels as by_label
        on described.field_name = by_label.field_name and described.label_key = by_label.level_key
),

recoded as (
    select
        *,
        case status
            when 'matched' then matched_level
            when 'otherwise' then otherwise_level
            when 'kept' then own_level
        end as spelled_level,
        is_us_state and field_role in ('variable', 'key') as needs_state
    from classified
),

resolved as (
    select
        recoded.*,
        if(recoded.needs_state, coalesce(by_label.postal, by_code.postal), recoded.spelled_level)
            as level_name
    from recoded
    left join {{ ref('mrp_warehouse', 'int_state_spellings') }} as by_code
        on {{ match_key('recoded.spelled_level') }} = by_code.spelling_key
    left join {{ ref('mrp_warehouse', 'int_state_spellings') }} as by_label
        on recoded.status = 'kept' and recoded.label_key = by_label.spelling_key
)

select
    input_id,
    field_number,
    field_role,
    field_name,
    column_name,
    raw_value,
    value_label,
    row_count,
    first_row,
    rule_numbers,
    is_read_as_list,
    level_name,
    {{ match_key('level_name') }} as level_key,
    case
        when spelled_level is null or level_name is not null then status
        when looks_missing then 'missing'
        else 'not_a_state'
    end as status
from resolved
