// One question in every area of a place.
function createAreasCard(rows, { subject, geography }) {
  const format = getFormatter(subject);
  return createTableCard(
    { id: "areas", title: "Every area", isSearchable: true, isWide: true, defaultSort: "name" },
    [
      buildAreaColumn(geography),
      ...buildEstimateColumns(format),
      { heading: "Chance of winning", key: "chance", format: formatProbability },
      { heading: "Turnout", key: "turnout", format: formatPercent, isMinor: true },
      { heading: "Respondents", key: "respondents", format: formatInteger, isMinor: true },
      { heading: "Raw mean", key: "direct", format, isMinor: true },
    ],
    rows,
  );
}

function createRawMeansChart(rows, { subject }) {
  const sampledRows = rows.filter((row) => row.direct != null);
  const withheldCount = rows.length - sampledRows.length;
  const explanation =
    "A raw mean is of the area's own respondents alone, so it is noisy." +
    (withheldCount
      ? ` Not shown: ${formatCount(withheldCount, "area")} with no respondents, or whose raw mean is withheld for privacy.`
      : "");
  const rawMeans = getColumn(sampledRows, "direct");
  return (
    sampledRows.length > 0 &&
    createChartCard(
      { id: "raw", title: "Estimates against raw means", explanation },
      [
        buildDiagonalTrace(rawMeans),
        buildScatterTrace(rawMeans, getColumn(sampledRows, "estimate"), buildHoverTexts(sampledRows, subject)),
      ],
      { xaxis: buildAxis(subject, "Raw mean"), yaxis: buildAxis(subject, "Estimate") },
    )
  );
}

/** Return the title, and tiles for `place`, for all areas, and for the highest and lowest areas. */
function createHeadline(selection, place, rows) {
  const { subject, geography } = selection;
  if (!rows.length)
    return createHeading(
      formatTitle(selection, place),
      `There are no estimates for these areas${formatPlaceSuffix(place)}.`,
    );
  const ranked = rows.filter((row) => hasCandidate(row, subject)).sort((a, b) => a.estimate - b.estimate);
  const buildExtremeTile = (name, row) => ranked.length > 2 && buildEstimateTile(`${name}: ${row.name}`, row, subject);
  return [
    createHeading(
      formatTitle(selection, place),
      `${formatCount(rows.length, "area")} (${geography.label})${getUniverse(selection) ? `, for ${getUniverse(selection)}` : ""}.`,
    ),
    createTiles(
      place.by !== "all" && buildEstimateTile(getPlaceLabel(place), getStatistics(selection, place), subject),
      buildEstimateTile("Overall", getStatistics(selection, OVERALL_PLACE), subject),
      buildExtremeTile("Highest", ranked.at(-1)),
      buildExtremeTile("Lowest", ranked[0]),
    ),
  ];
}

function renderOpinion() {
  const menus = new Menus();
  const place = getSelectedPlace();
  const selection = menus.addSelectionMenus(questions);
  const rows = getAreaRows(selection, place);
  return [
    menus.node,
    createHeadline(selection, place, rows),
    rows.length > 0 &&
      createCardGrid(
        createMapCard(rows, selection),
        createRankedChart(rows, selection, getStatistics(selection, place)),
        createRawMeansChart(rows, selection),
        createAreasCard(rows, selection),
      ),
  ];
}
