// Crosstabs: the estimates for each demographic group in a place.
const isCrosstab = (series) => series.variable && series.group_by !== "area";

function getSubjectsWithGroups() {
  return [...questions, ...elections].filter((subject) => subject.series.some(isCrosstab));
}

function createGroupsCard(cardOptions, selection, place) {
  const reference = getStatistics(selection, place)?.estimate;
  const rows = getGroupRows(selection, place).map((row) => ({ ...row, reference }));
  const format = getFormatter(selection.subject);
  const bounds = computeExtent(rows.flatMap((row) => [row.lower_90, row.upper_90, reference ?? row.estimate]));
  return (
    rows.length > 0 &&
    createTableCard(
      { id: "groups", isWide: true, ...cardOptions },
      [
        { heading: "By", key: "grouping", isMinor: true },
        { heading: "Group", key: "name" },
        ...buildEstimateColumns(format),
        buildRangeColumn(bounds, `${bounds.map(format).join(" to ")}, with a tick for everyone`),
        { heading: "Turnout", key: "turnout", format: formatPercent },
      ],
      rows,
    )
  );
}

function renderGroups() {
  const menus = new Menus();
  const place = getSelectedPlace();
  const selection = menus.addSelectionMenus(getSubjectsWithGroups(), isCrosstab);
  const rows = getGroupRows(selection, place);
  const overall = getStatistics(selection, place);
  const summary = rows.length
    ? `By group, with 90% intervals.${overall ? ` Everyone: ${formatWithInterval(overall, getFormatter(selection.subject))}.` : ""}`
    : `There are no groups' estimates${formatPlaceSuffix(place)}.`;
  const createChart = ([grouping, groupingRows], index) =>
    createIntervalChart(
      { id: `groups-${index}`, title: grouping, explanation: "The dotted line is everyone." },
      groupingRows,
      selection,
      overall,
    );
  return [
    menus.node,
    createHeading(formatTitle(selection, place), summary),
    createCardGrid(
      [...groupBy(rows, (row) => row.grouping)].map(createChart),
      createGroupsCard({ title: "Every group" }, selection, place),
    ),
  ];
}
