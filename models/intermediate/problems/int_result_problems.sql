with ballot_lines as (
    select
        votes.*,
        inputs.party_column,
        inputs.contest_column,
        votes.votes / nullif(sum(votes.votes) over (partition by votes.input_id, votes.own_key), 0) as vote_share
    from {{ ref('mrp_warehouse', 'int_candidate_votes') }} as votes
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    where not votes.is_blank_ballot
),

labels as (
    select
        *,
        {{ match_key('party_label') }} as label_key
    from {{ study_table('parties') }}
    where variable_name is not null
),

unlisted as (
    select
        input_id,
        party_column,
        label_key,
        any_value(party_label) as party_label,
        own_key,
        sum(vote_share) as vote_share
    from ballot_lines
    where not is_listed
    group by all
),

-- DEMOCRATIC-NPL beside DEMOCRAT is the same party. A third party seldom wins a third of the vote.
unlisted_labels as (
    select
        if(
            max(unlisted.vote_share) > 1 / 3
            or bool_or(length(labels.label_key) > 2 and contains(unlisted.label_key, labels.label_key)),
            'large_parties_are_listed',
            'parties_are_listed'
        ) as check_name,
        unlisted.input_id,
        unlisted.party_column as column_name,
        format(
            '''{}'' ({:.0f}% in ''{}'')',
            coalesce(min(unlisted.party_label), ''),
            100 * max(unlisted.vote_share),
            arg_max(unlisted.own_key, (unlisted.vote_share, unlisted.own_key))
        ) as example
    from unlisted
    inner join labels using (input_id)
    where unlisted.vote_share > 0.1
    group by unlisted.input_id, unlisted.party_column, unlisted.label_key
),

absent_labels as (
    select
        'party_labels_occur' as check_name,
        labels.input_id,
        inputs.party_column as column_name,
        format('''{}''', labels.party_label) as example
    from labels
    anti join ballot_lines using (input_id, label_key)
    inner join {{ study_table('inputs') }} as inputs using (input_id)
),

repeats as (
    select
        'rows_are_not_repeated' as check_name,
        input_id,
        format('row {} (''{}'', ''{}'')', row_number, own_key, party_label) as example
    from ballot_lines
    where is_repeat and variable_name is not null and votes > 0
),

mixed_contests as (
    select
        'results_are_of_one_contest' as check_name,
        input_id,
        contest_column as column_name,
        format('''{}'' ({})', own_key, array_to_string(list_sort(list(distinct contest)), ', ')) as example
    from ballot_lines
    group by input_id, contest_column, own_key
    having count(distinct lower(contest)) > 1
),

total_descriptions as (
    select
        input_id,
        row_number,
        coalesce(total_description, 'row ' || row_number) as total_description
    from {{ ref('mrp_warehouse', 'stg_inputs__attribute_rows') }}
    where is_total
),

totals as (
    select
        'results_have_no_totals' as check_name,
        input_id,
        format('{} (area ''{}'')', arg_min(total_description, row_number), own_key) as example
    from ballot_lines
    left join total_descriptions using (input_id, row_number)
    where variable_name is not null and votes > 0
    group by input_id, own_key, label_key, candidate
    having count(distinct is_total) > 1
),

added_rows as (
    select
        input_id,
        own_key,
        count(distinct lower(contest)) > 1 as is_mixed,
        array_to_string(list_sort(list(distinct contest)), ', ') as contests,
        min(row_number) filter (where is_repeat and votes > 0) as repeated_row,
        count(distinct is_total) > 1 as has_total,
        arg_min(total_description, row_number) as total_description,
        count(*) filter (where votes > 0) > 2 and sum(votes) = 2 * max(votes) as has_sum,
        count(votes) between 1 and count(*) - 1 as has_blanks
    from {{ ref('mrp_warehouse', 'int_vote_rows') }}
    left join total_descriptions using (input_id, row_number)
    group by input_id, own_key, variable_name
),

-- Small counts add up by chance, so they are totals only if they do so in most areas with several rows.
added_areas as (
    select
        case
            when bool_or(is_mixed) then 'results_are_of_one_contest'
            when count(repeated_row) > 0 then 'rows_are_not_repeated'
            when bool_or(has_total) then 'results_have_no_totals'
            when bool_and(has_sum) and avg(bool_and(has_sum)::integer) over (partition by input_id) >= 0.5
                then 'results_have_no_totals'
            when bool_or(has_blanks) then 'votes_are_given'
            else 'results_have_one_row'
        end as check_name,
        input_id,
        format('''{}''', own_key) || case check_name
            when 'results_are_of_one_contest' then format(' ({})', min(contests))
            when 'rows_are_not_repeated' then format(' (row {})', min(repeated_row))
            when 'results_have_no_totals' then coalesce(' (' || min(total_description) || ')', '')
            else ''
        end as example
    from added_rows
    group by input_id, own_key
),

unnamed_candidates as (
    select distinct
        'candidates_are_named' as check_name,
        input_id,
        format('''{}''', area_key) as example
    from {{ ref('mrp_warehouse', 'int_best_candidates') }}
    where is_ambiguous
),

blank_votes as (
    select
        'votes_are_given' as check_name,
        attributes.input_id,
        format('''{}''', attributes.own_key) as example
    from {{ ref('mrp_warehouse', 'int_file_attributes') }} as attributes
    inner join {{ study_table('inputs') }} as inputs using (input_id)
    where inputs.holds_results
    group by attributes.input_id, attributes.own_key
    having count({{ to_number('attributes.level_name') }}) between 1 and count(*) - 1
)

select * from unlisted_labels
{% for problems in [
    'absent_labels', 'repeats', 'mixed_contests', 'totals', 'added_areas', 'unnamed_candidates', 'blank_votes'
] %}
    union all by name
    select * from {{ problems }}
{% endfor %}
