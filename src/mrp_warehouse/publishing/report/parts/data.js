// The published tables, and lookups in them.
// A subject is a question or an election. A place is `{ by, id }`: an area, a group of areas, or all areas.
// A selection is `{ subject, answer, geography, period }`. A series holds an array for each statistic, by area or group.
const data = JSON.parse(document.getElementById("data").textContent);
const [build] = data.builds;
const STATISTIC_NAMES = [
  "estimate",
  "lower_90",
  "upper_90",
  "respondents",
  "direct",
  "turnout",
  "chance",
  "past_share",
  "share_change",
  "tipping",
];
const OVERALL_PLACE = { by: "all", id: "all" };

const labels = new Map(data.labels.map((row) => [JSON.stringify([row.kind, row.scope, row.name]), row.label]));
const getLabel = (kind, name, scope = null) => labels.get(JSON.stringify([kind, scope, name])) ?? name;
const humanizeName = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
const studyTitle = getLabel("study", build.study_name);
const getPeriodLabel = (period) => (period === "all" ? "All periods together" : getLabel("period", period));
const getVariableLabel = (name) =>
  name
    .split(":")
    .map((part) => humanizeName(getLabel("variable", part)))
    .join(" and ");
const getPlaceLabel = (place) => (place.by === "all" ? "Overall" : getLabel("level", place.id, place.by));

function getLevelLabel(variable, level) {
  const variables = variable.split(":");
  const levels = level.split(":");
  const parts =
    variables.length === levels.length
      ? levels.map((part, i) => getLabel("level", part, variables[i]))
      : [getLabel("level", level, variable)];
  return parts.map(humanizeName).join(", ");
}

const geographies = new Map(
  data.geographies.map((record) => {
    const geography = { ...record, label: getLabel("geography", record.name) };
    // From the smallest groups to the largest.
    geography.groupings = Object.keys(record.groups).sort(
      (a, b) => new Set(record.groups[b]).size - new Set(record.groups[a]).size,
    );
    geography.areas = record.ids
      .map((id, i) => ({
        id,
        name: record.names[i],
        population: record.populations[i],
        seats: record.seats[i],
        places: geography.groupings
          .filter((by) => record.groups[by][i] != null)
          .map((by) => ({ by, id: record.groups[by][i] })),
      }))
      .sort((a, b) => compareNaturally(a.name, b.name));
    return [record.name, geography];
  }),
);

/** Return false if `row` is for a party with no candidate in the area. */
const hasCandidate = (row, subject) => subject.kind !== "election" || subject.answers.length === 1 || row.upper_90 > 0;
const isInPlace = (area, place) =>
  place.by === "all" || area.places.some((areaPlace) => areaPlace.by === place.by && areaPlace.id === place.id);
const getAreasInPlace = (geography, place) => geography.areas.filter((area) => isInPlace(area, place));

/**
 * Return the periods in chronological order. `changes` links each period to the next, and the first also to the last.
 */
function getOrderedPeriods(series) {
  const changes = filterRows(series, { group_by: "area" }).filter((series) => series.since);
  const depths = new Map();
  const getDepth = (period) => {
    if (!depths.has(period))
      depths.set(period, Math.max(0, ...filterRows(changes, { period }).map((change) => getDepth(change.since) + 1)));
    return depths.get(period);
  };
  return getDistinct(series, "period")
    .filter((period) => period && period !== "all")
    .sort((a, b) => getDepth(a) - getDepth(b) || compareNaturally(a, b));
}

/** Return the subjects of `kind`. `describe(name, series)` supplies their label, type and answers. */
function buildSubjects(kind, describe) {
  return [...groupBy(filterRows(data.series, { kind }), (series) => series.subject)]
    .map(([name, series]) => ({
      kind,
      name,
      series,
      key: `${kind}:${name}`,
      periods: getOrderedPeriods(series),
      geographies: getDistinct(series, "geography").sort(
        (a, b) => geographies.get(a).ids.length - geographies.get(b).ids.length,
      ),
      ...describe(name, series),
    }))
    .sort((a, b) => compareNaturally(a.label, b.label));
}

const questions = buildSubjects("question", (name) => {
  const [{ label, kind, answers, digits }] = filterRows(data.questions, { name });
  return { label, type: kind, answers, digits, isShare: !["numeric", "scale"].includes(kind) };
});
const elections = buildSubjects("election", (name, series) => {
  const parties = getColumn(filterRows(data.labels, { kind: "party", scope: name }), "name");
  const getTotalShare = (party) =>
    computeSum(filterRows(series, { answer: party, group_by: "area", variable: null })[0].estimate);
  const answers = getDistinct(series, "answer").sort((a, b) => getTotalShare(b) - getTotalShare(a));
  const opponent = answers.length === 1 ? parties.find((party) => party !== answers[0]) : null;
  return { label: getLabel("election", name), type: "election", answers, opponent, isShare: true };
});

/** Return the series of a selection that match `criteria`. An election has only one period. */
function findSeries({ subject, answer, geography, period }, criteria = {}) {
  const selectionCriteria = { answer, geography: geography.name, ...(subject.kind === "question" && { period }) };
  return filterRows(subject.series, { ...selectionCriteria, since: null, scenario: null, ...criteria });
}

/** Return the statistics of the area or group `id` in `series`, or null if it has none. */
function getSeriesStatistics(series, id) {
  if (!series) return null;
  series.rowIndexById ??= new Map(
    (series.ids ?? geographies.get(series.geography).ids).map((groupId, row) => [groupId, row]),
  );
  series.statisticNames ??= STATISTIC_NAMES.filter((name) => series[name]);
  const row = series.rowIndexById.get(id);
  if (row === undefined) return null;
  const statistics = {};
  for (const name of series.statisticNames) statistics[name] = series[name][row];
  return statistics;
}

const getStatistics = (selection, place, criteria) =>
  getSeriesStatistics(findSeries(selection, { group_by: place.by, variable: null, ...criteria })[0], place.id);

/** Return a row of statistics for each area in `place` that has an estimate. */
function getAreaRows(selection, place, criteria) {
  const [series] = findSeries(selection, { group_by: "area", variable: null, ...criteria });
  return getAreasInPlace(selection.geography, place)
    .map((area) => ({ area, name: area.name, id: area.id, ...getSeriesStatistics(series, area.id) }))
    .filter((row) => row.estimate != null);
}

/** Return a row of statistics for each demographic group in `place`, with interactions last. */
function getGroupRows(selection, place, criteria) {
  return findSeries(selection, { group_by: place.by, ...criteria })
    .filter((series) => series.variable && getSeriesStatistics(series, place.id))
    .map((series) => ({
      variable: series.variable,
      level: series.level,
      grouping: getVariableLabel(series.variable),
      name: getLevelLabel(series.variable, series.level),
      ...getSeriesStatistics(series, place.id),
    }))
    .sort(
      (a, b) =>
        a.variable.includes(":") - b.variable.includes(":") ||
        compareNaturally(a.variable, b.variable) ||
        compareNaturally(a.level, b.level),
    );
}
