// Opinion over time, and what changed.
const CLEAR_CHANGE_PROBABILITY = 0.95;

function getQuestionsWithPeriods() {
  return questions.filter((subject) => subject.periods.length > 1);
}

function addChangeVerdict(row) {
  if (row.lower_90 > 0 || row.chance > CLEAR_CHANGE_PROBABILITY) return { ...row, verdict: "Rose" };
  if (row.upper_90 < 0 || row.chance < 1 - CLEAR_CHANGE_PROBABILITY) return { ...row, verdict: "Fell" };
  return { ...row, verdict: "No clear change" };
}

/** Return tables of the change from `change.since` to `change.period`, by group and by area. */
function createChangeCards(selection, place, change) {
  const laterSelection = { ...selection, period: change.period };
  const criteria = { since: change.since };
  const format = createSignedFormatter(getDifferenceFormatter(selection.subject));
  const columns = [
    ...buildEstimateColumns(format, selection.subject.isShare ? "Change, in points" : "Change"),
    { heading: "Chance that it rose", key: "chance", format: formatProbability, isMinor: true },
    { heading: "Verdict", key: "verdict" },
  ];
  const span = `from ${getPeriodLabel(change.since)} to ${getPeriodLabel(change.period)}`;
  const groups = [
    { name: "Everyone", ...getStatistics(laterSelection, place, criteria) },
    ...getGroupRows(laterSelection, place, criteria),
  ].filter((row) => row.estimate != null);
  const explanation =
    "A change is clear when its 90% interval leaves out zero. Among many rows, a few will be so by chance. Groups move together unless the model lets them differ.";
  return [
    createTableCard(
      { id: "changes", title: `What changed ${span}`, explanation, isWide: true },
      [{ heading: "By", key: "grouping", isMinor: true }, { heading: "Group", key: "name" }, ...columns],
      groups.map(addChangeVerdict),
    ),
    createTableCard(
      {
        id: "area-changes",
        title: `Each area, ${span}`,
        explanation:
          "An area moves with the kinds of people who live there. Most models can't see a change that is the area's alone.",
        isWide: true,
        isSearchable: true,
        defaultSort: "-estimate",
        maxRows: 15,
      },
      [buildAreaColumn(selection.geography), ...columns],
      getAreaRows(laterSelection, place, criteria).map(addChangeVerdict),
    ),
  ];
}

function renderTrends() {
  const menus = new Menus();
  const place = getSelectedPlace();
  const { subject, answer } = menus.addSubjectMenus(getQuestionsWithPeriods());
  const selection = {
    subject,
    answer,
    geography: menus.addGeographyMenu(subject.geographies),
    period: subject.periods[0],
  };
  const groups = getGroupRows(selection, place);
  const variable = menus.addMenu("by", "Lines", ["", ...getDistinct(groups, "variable")], (name) =>
    name ? `By ${getVariableLabel(name).toLowerCase()}` : "Everyone",
  );
  const buildLine = (name, linePlace, criteria) => [
    name,
    (period) => getStatistics({ ...selection, period }, linePlace, criteria),
  ];
  const lines = variable
    ? filterRows(groups, { variable }).map((row) => buildLine(row.name, place, { variable, level: row.level }))
    : [...new Set([place, OVERALL_PLACE])].map((linePlace) => buildLine(getPlaceLabel(linePlace), linePlace));
  const getPeriodIndex = (period) => subject.periods.indexOf(period);
  const changes = filterRows(subject.series, { answer, geography: selection.geography.name, group_by: "area" })
    .filter((series) => series.since)
    .sort(
      (a, b) =>
        getPeriodIndex(b.period) - getPeriodIndex(a.period) || getPeriodIndex(b.since) - getPeriodIndex(a.since),
    );
  const change = menus.addMenu(
    "step",
    "Change",
    changes,
    (series) => `${getPeriodLabel(series.since)} to ${getPeriodLabel(series.period)}`,
    (series) => `${series.since} to ${series.period}`,
  );
  const rows = lines.flatMap(([name, getPeriodStatistics]) =>
    subject.periods
      .toReversed()
      .map((period) => ({ name, period: getPeriodLabel(period), ...getPeriodStatistics(period) })),
  );
  return [
    menus.node,
    createHeading(
      `${subject.label}: ${describeMeasure(selection)}${formatPlaceSuffix(place)}, over time`,
      `${formatCount(subject.periods.length, "period")}, from ${getPeriodLabel(subject.periods[0])} to ${getPeriodLabel(subject.periods.at(-1))}.`,
    ),
    createCardGrid(
      createTrendChart(
        { id: "trend", title: "The trend", explanation: "The bands are 90% intervals.", isWide: true },
        subject,
        lines,
        380,
      ),
      change && createChangeCards(selection, place, change),
      createTableCard(
        { id: "periods", title: "Each period", isWide: true, maxRows: 12 },
        [
          { heading: "Period", key: "period" },
          { heading: "Who", key: "name" },
          ...buildEstimateColumns(getFormatter(subject)),
        ],
        rows.filter((row) => row.estimate != null),
      ),
    ),
  ];
}
