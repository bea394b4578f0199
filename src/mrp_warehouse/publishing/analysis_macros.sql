-- Stored in every published database. They avoid lambdas, `if` and `with`, which DuckDB 1 stores differently.

create macro interval_lower(draws, coverage) as
(select quantile_cont(draw, (1 - coverage) / 2) from (select unnest(draws) as draw));

create macro interval_upper(draws, coverage) as
(select quantile_cont(draw, (1 + coverage) / 2) from (select unnest(draws) as draw));

create macro chance_above(draws, threshold) as
(select avg((draw > threshold)::integer) from (select unnest(draws) as draw));

create macro require_areas(question_name, geography_name, area_ids) as
case
    when list_unique(area_ids) = (
        select count(distinct area_id) from estimates
        where question = question_name and geography = geography_name and list_contains(area_ids, area_id)
    ) then true
    else error('Some of these areas have no estimate. Check the question, the geography and the ids.')
end;

create macro area_difference(question_name, geography_name, first_area, second_area) as table
select
    answer,
    period,
    avg(draw_difference) as estimate,
    stddev_samp(draw_difference) as sd,
    quantile_cont(draw_difference, 0.05) as lower_90,
    quantile_cont(draw_difference, 0.95) as upper_90,
    avg((draw_difference > 0)::integer) as chance_first_is_higher
from (
    select
        first_draws.answer,
        first_draws.period,
        unnest(first_draws.draws) - unnest(second_draws.draws) as draw_difference
    from estimate_draws as first_draws
    inner join estimate_draws as second_draws using (question, answer, period, geography)
    where
        first_draws.question = question_name and first_draws.geography = geography_name
        and first_draws.area_id = first_area and second_draws.area_id = second_area
    union all
    select null, null, null
    where not require_areas(question_name, geography_name, [first_area, second_area])
)
group by answer, period
having count(*) > 0;

create macro combined_estimate(question_name, geography_name, area_ids) as table
select
    answer,
    period,
    avg(draw) as estimate,
    stddev_samp(draw) as sd,
    quantile_cont(draw, 0.05) as lower_90,
    quantile_cont(draw, 0.95) as upper_90,
    max(total_population) as population,
    list(draw order by draw_number) as draws
from (
    select
        answer,
        period,
        draw_number,
        sum(population) as total_population,
        sum(draw * population) / sum(population) as draw
    from (
        select
            answer,
            period,
            estimates.population,
            generate_subscripts(estimate_draws.draws, 1) as draw_number,
            unnest(estimate_draws.draws) as draw
        from estimates
        inner join estimate_draws using (question, answer, period, geography, area_id)
        where question = question_name and geography = geography_name and list_contains(area_ids, area_id)
    )
    group by answer, period, draw_number
    union all
    select null, null, null, null, null
    where case
        when not require_areas(question_name, geography_name, area_ids) then true
        when exists (select 1 from rollup_estimates where question = question_name and geography = geography_name)
            then false
        else error('The frame holds proportions, so its areas have no populations to combine them by.')
    end
)
group by answer, period;

create macro all_draws() as table
select * exclude (is_simulated) from group_draws
union all
select 'question', question, answer, period, geography, 'area', area_id, null, null, draws from estimate_draws
union all
select 'question', scale, 'score', period, geography, 'area', area_id, null, null, draws from scale_draws
union all
select 'election', election, party, period, geography, 'area', area_id, null, null, draws
from election_draws inner join election_estimates using (election, party, geography, area_id);

-- `place` is `all`, an area's or a group's id or, where an id is used twice, as in `state: 01`.
create macro draws_matching(subject_name, geography_name, place, by_variable, of_level, in_period) as table
select * from all_draws()
where
    question = subject_name and geography = geography_name
    and (group_id = place or group_by || ': ' || group_id = place)
    and coalesce(variable, 'all') = by_variable and coalesce(level, 'all') = of_level
    and (period = in_period or (kind = 'election' and in_period = 'all'));

create macro draws_of(
    subject_name, geography_name, place := 'all', by_variable := 'all', of_level := 'all', in_period := 'all'
) as table
select kind, answer, draws from draws_matching(subject_name, geography_name, place, by_variable, of_level, in_period)
union all
select null, null, null
where (
    select case count(distinct group_by)
        when 1 then false
        when 0 then error(concat(
            'There are no draws of ', subject_name, ' in ', geography_name, ' for place ', place, ', variable ',
            by_variable, ', level ', of_level, ' and period ', in_period,
            '. Check the names. The subgroups of an area need `subgroup_draws`.'
        ))
        else error(concat(place, ' names several places. Write it as ', max(group_by), ': ', place, '.'))
    end
    from draws_matching(subject_name, geography_name, place, by_variable, of_level, in_period)
);

create macro difference(
    subject_name, geography_name, place := 'all', by_variable := 'all', of_level := 'all', in_period := 'all',
    other_place := '', other_variable := '', other_level := '', other_period := ''
) as table
select
    kind,
    answer,
    avg(draw_difference) as estimate,
    stddev_samp(draw_difference) as sd,
    quantile_cont(draw_difference, 0.05) as lower_90,
    quantile_cont(draw_difference, 0.95) as upper_90,
    avg((draw_difference > 0)::integer) as chance_first_is_higher
from (
    select kind, answer, unnest(first(draws order by side)) - unnest(last(draws order by side)) as draw_difference
    from (
        select 1 as side, * from draws_of(
            subject_name, geography_name, place := place, by_variable := by_variable, of_level := of_level,
            in_period := in_period
        )
        union all
        select 2 as side, * from draws_of(
            subject_name, geography_name,
            place := coalesce(nullif(other_place, ''), place),
            by_variable := coalesce(nullif(other_variable, ''), by_variable),
            of_level := coalesce(nullif(other_level, ''), of_level),
            in_period := coalesce(nullif(other_period, ''), in_period)
        )
    )
    group by kind, answer
    having count(*) = 2
)
group by kind, answer;

create macro long_draws(subject_name, geography_name) as table
select kind, answer, period, group_id as area_id, generate_subscripts(draws, 1) as draw, unnest(draws) as value
from all_draws()
where question = subject_name and geography = geography_name and group_by = 'area' and variable is null
union all
select null, null, null, null, null, null
where (
    select case when count(*) > 0 then false else error(concat('There are no draws of ', subject_name, ' in ', geography_name, '.')) end
    from all_draws() where question = subject_name and geography = geography_name
);

create macro ranks(subject_name, geography_name) as table
select
    kind,
    answer,
    period,
    area_id,
    quantile_disc(area_rank, 0.5) as median_rank,
    quantile_disc(area_rank, 0.05) as lower_90,
    quantile_disc(area_rank, 0.95) as upper_90,
    avg((area_rank = 1)::integer) as chance_highest
from (
    select *, rank() over (partition by kind, answer, period, draw order by value desc) as area_rank
    from long_draws(subject_name, geography_name)
)
group by kind, answer, period, area_id;
