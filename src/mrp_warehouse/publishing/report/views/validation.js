// Each method's accuracy against real results or a larger sample.
const METHOD_LABELS = { mrp: "MRP", direct: "Raw means", precincts: "Precinct model" };
// Each score's heading, column in `validation_scores`, formatter and explanation.
const SCORES = [
  ["Error", "mean_absolute_error", formatPoints, "The mean distance from the truth, in points. Lower is better."],
  [
    "Net error",
    "net_error",
    formatPoints,
    "The same, less the noise of the large sample that stands in for the truth.",
  ],
  ["Correlation", "correlation", createFixedFormatter(2), "How well the areas are put in order. 1 is perfect."],
  [
    "Areas won",
    "beats_direct_by_area",
    formatPercent,
    "The share of areas where the method is closer than the raw mean.",
  ],
  [
    "Repeats won",
    "beats_direct_by_repeat",
    formatPercent,
    "The test is repeated on fresh samples. This is the share of repeats where the method's error is below that of raw means.",
  ],
  ["Covered", "coverage_90", formatPercent, "How often the 90% interval holds the real result. It should be near 90%."],
  ["Shifted error", "shifted_error", formatPoints, "The error once all areas are shifted to the known total."],
  ["Slope", "slope", createFixedFormatter(2), "Above 1 the map is too flat, and below 1 too varied."],
  ["Log loss", "log_loss", createFixedFormatter(4), "How badly held-out answers were predicted. Lower is better."],
  ["Brier score", "brier_score", createFixedFormatter(4), "The mean squared error of the chances. Lower is better."],
];
const getMethodLabel = (method) =>
  Object.hasOwn(METHOD_LABELS, method) ? METHOD_LABELS[method] : humanizeName(method);

/** Return a scatter plot of each method's estimates against the real results. */
function createResultCharts({ check_name, geography: name }, place) {
  const areas = new Map(getAreasInPlace(geographies.get(name), place).map((area) => [area.id, area]));
  return filterRows(data.validation_points, { check_name }).map(({ method, ids, estimates, results }, index) => {
    const indices = [...ids.keys()].filter((i) => areas.has(ids[i]));
    const [x, y] = [estimates, results].map((values) => indices.map((i) => values[i]));
    const buildShareAxis = (text) => ({ tickformat: "~%", title: { text } });
    return (
      indices.length > 0 &&
      createChartCard(
        {
          id: `results-${index}`,
          title: `${getMethodLabel(method)} against the real result${formatPlaceSuffix(place)}`,
          explanation: "Each dot is an area. On the dotted line, the two agree.",
        },
        [
          buildDiagonalTrace(y),
          buildScatterTrace(
            x,
            y,
            indices.map((i) => escapeHtml(areas.get(ids[i]).name)),
          ),
        ],
        { xaxis: buildShareAxis(escapeHtml(getMethodLabel(method))), yaxis: buildShareAxis("Real result") },
      )
    );
  });
}

/** Return a grouped bar chart for each main score. Lines that coincide would hide each other. */
function createScoreCharts(scores) {
  const methods = [...new Set(["mrp", "direct", ...getDistinct(scores, "method")])];
  return SCORES.slice(0, 4)
    .filter(([, key]) => scores.some((row) => row[key] != null))
    .map(([title, key, format, explanation]) => {
      const traces = methods.map((method, i) => {
        const methodScores = filterRows(scores, { method }).filter((row) => row[key] != null);
        const x = methodScores.map((row) => (row.sample_size ? formatInteger(row.sample_size) : "All"));
        return {
          type: "bar",
          name: escapeHtml(getMethodLabel(method)),
          x,
          y: getColumn(methodScores, key),
          marker: { color: COLOURS[i % COLOURS.length] },
        };
      });
      const yaxis = { tickformat: format === formatPoints || format === formatPercent ? "~%" : "" };
      return createChartCard(
        { id: key, title, explanation },
        traces.filter((trace) => trace.x.length),
        { showlegend: true, xaxis: { type: "category", title: { text: "Respondents" } }, yaxis },
      );
    });
}

function renderValidation() {
  const menus = new Menus();
  const place = getSelectedPlace();
  const getSubjectLabel = (name) => filterRows([...questions, ...elections], { name })[0]?.label ?? name;
  const formatCheckTitle = (row) =>
    `${humanizeName(row.check_name)}: ${getSubjectLabel(row.question)}, ${getLabel("geography", row.geography)}`;
  const checks = groupBy(data.validation_scores, formatCheckTitle);
  const check = menus.addMenu("check", "Check", [...checks.keys()]);
  const scores = checks.get(check);
  const hasResults = filterRows(data.validation_points, { check_name: scores[0].check_name }).length > 0;
  const availableScores = SCORES.filter(([, key]) => scores.some((row) => row[key] != null));
  const terms = [
    ["MRP", "This study's model.", "mrp"],
    [
      "Raw means",
      "The weighted mean of each area's own respondents, with no model. The tables call it “direct”.",
      "direct",
    ],
    ["Precinct model", "A regression on precincts' own results, with no survey.", "precincts"],
  ].filter(([, , method]) => scores.some((row) => row.method === method));
  return [
    menus.node,
    createHeading(
      check,
      hasResults
        ? "The estimates are set against real results."
        : "The model is fitted to part of the survey, and set against the rest.",
      place.by !== "all" && " The scores are for all areas.",
    ),
    createCardGrid(
      createTableCard(
        { id: "scores", title: "Scores", isWide: true },
        [
          { heading: "Method", key: "name" },
          { heading: "Respondents", key: "size", format: formatInteger },
          ...availableScores.map(([heading, key, format], i) => ({ heading, key, format, isMinor: i > 1 })),
        ],
        scores.map((row) => ({ ...row, name: getMethodLabel(row.method), size: row.sample_size || null })),
      ),
      hasResults ? createResultCharts(scores[0], place) : scores.length > 1 && createScoreCharts(scores),
      createCard(
        { id: "terms", title: "What the terms mean", isWide: true },
        createElement(
          "dl",
          {},
          [...terms, ...availableScores.map(([heading, , , meaning]) => [heading, meaning])].map(([term, meaning]) => [
            createElement("dt", {}, term),
            createElement("dd", {}, meaning),
          ]),
        ),
      ),
    ),
  ];
}
