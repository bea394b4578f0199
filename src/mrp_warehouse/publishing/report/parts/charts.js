// Cards with a Plotly chart.
// Okabe and Ito's palette, which people with any kind of colour blindness can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000"];
const GREY = "#8795a3";
const PRINT_WIDTH = 700;
const MAX_LABELLED_AREAS = 45;
const MAX_LABEL_LENGTH = 28;
let charts = [];

// Plotly interprets some HTML in its labels, so users' text is escaped for it.
const escapeHtml = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const buildAxis = (subject, title) => ({ tickformat: subject.isShare ? "~%" : "", title: { text: escapeHtml(title) } });

/** Return a card for Plotly `traces`, which `drawCharts` draws once it is in the document. */
function createChartCard(cardOptions, traces, { height = 340, left = 66, xaxis, yaxis, ...layoutOptions }) {
  // Margins are fixed, since automatic margins draw each chart several times.
  const axis = { gridcolor: "#edf0f3", zeroline: false, fixedrange: true, ticklabelstandoff: 4 };
  const layout = {
    margin: { l: left, r: 24, t: 10, b: 46 },
    font: { family: "system-ui, Helvetica, Arial, sans-serif", size: 12, color: "#1d2733" },
    showlegend: false,
    hovermode: "closest",
    dragmode: false,
    legend: { orientation: "h", y: 1, yanchor: "bottom" },
    xaxis: { ...axis, ...xaxis },
    yaxis: { ...axis, ...yaxis },
    ...layoutOptions,
  };
  const node = createElement("div", {
    class: "chart",
    style: `height: ${height}px`,
    role: "img",
    "aria-label": cardOptions.title,
  });
  charts.push({ node, traces, layout });
  const saveChart = async () => {
    const image = await Plotly.toImage(
      { data: traces, layout },
      { format: "svg", width: FIGURE_WIDTH, height, imageDataOnly: true },
    );
    saveFigure(cardOptions, [new DOMParser().parseFromString(image, "image/svg+xml").documentElement]);
  };
  return createCard({ ...cardOptions, download: { format: "SVG", save: saveChart } }, node);
}

function drawChart(chart, width = chart.node.clientWidth) {
  if (chart.width === width) return;
  chart.width = width;
  Plotly.react(
    chart.node,
    chart.traces,
    { ...structuredClone(chart.layout), width, height: chart.node.clientHeight },
    { displayModeBar: false },
  );
}

/** Draw each chart whose width has changed, one per task, so that the page stays responsive. */
function drawCharts() {
  const [staleChart] = charts.filter((chart) => chart.width !== chart.node.clientWidth);
  if (!staleChart) return;
  requestAnimationFrame(() =>
    setTimeout(() => {
      if (staleChart.node.isConnected) drawChart(staleChart);
      drawCharts();
    }),
  );
}

function purgeCharts() {
  for (const chart of charts) Plotly.purge(chart.node);
  charts = [];
}

addEventListener("resize", drawCharts);
addEventListener("afterprint", drawCharts);
addEventListener("beforeprint", () => charts.forEach((chart) => drawChart(chart, PRINT_WIDTH)));

/** Return the line y = x over the range of `values`. */
function buildDiagonalTrace(values) {
  return {
    x: computeExtent(values),
    y: computeExtent(values),
    mode: "lines",
    line: { color: GREY, dash: "dot", width: 1 },
    hoverinfo: "skip",
  };
}

function buildScatterTrace(x, y, text) {
  return {
    x,
    y,
    text,
    mode: "markers",
    marker: { color: COLOURS[0], size: x.length > 500 ? 4 : 7, opacity: 0.7 },
    hoverinfo: "text",
  };
}

/** Return the rows' 90% intervals as a shaded band over `x`. */
function buildBandTrace(x, rows, colour) {
  const y = [...getColumn(rows, "lower_90"), ...getColumn(rows, "upper_90").reverse()];
  return {
    x: [...x, ...x.toReversed()],
    y,
    mode: "none",
    fill: "toself",
    fillcolor: `${colour}30`,
    hoverinfo: "skip",
    showlegend: false,
  };
}

function buildHoverTexts(rows, subject) {
  const format = getFormatter(subject);
  return rows.map((row) => `${escapeHtml(row.name)}<br>${formatWithInterval(row, format)}`);
}

/** Return a card with a labelled interval for each row, top down, and a dotted line at the estimate of `reference`. */
function createIntervalChart(cardOptions, rows, selection, reference) {
  const y = rows.map((_, i) => -i);
  const bars = {
    x: rows.flatMap((row) => [row.lower_90, row.upper_90, null]),
    y: y.flatMap((position) => [position, position, null]),
    mode: "lines",
    line: { color: "#9cc7e4", width: 5 },
    hoverinfo: "skip",
  };
  const shapes = reference
    ? [
        {
          type: "line",
          x0: reference.estimate,
          x1: reference.estimate,
          yref: "paper",
          y0: 0,
          y1: 1,
          line: { color: GREY, dash: "dot", width: 1 },
        },
      ]
    : [];
  const formatLabel = (name) =>
    escapeHtml(name.length > MAX_LABEL_LENGTH ? `${name.slice(0, 13)}…${name.slice(14 - MAX_LABEL_LENGTH)}` : name);
  const left = 14 + 6.8 * Math.min(Math.max(...rows.map((row) => row.name.length)), MAX_LABEL_LENGTH);
  return createChartCard(
    cardOptions,
    [bars, buildScatterTrace(getColumn(rows, "estimate"), y, buildHoverTexts(rows, selection.subject))],
    {
      height: 70 + Math.max(17 * rows.length, Math.min(34 * rows.length, 270)),
      left,
      shapes,
      xaxis: buildAxis(selection.subject, "Estimate"),
      yaxis: {
        showgrid: false,
        tickvals: y,
        ticktext: rows.map((row) => formatLabel(row.name)),
        range: [0.3 - rows.length, 0.7],
      },
    },
  );
}

/** Return a card with the areas in descending order of their estimates. */
function createRankedChart(rows, selection, reference) {
  const cardOptions = { id: "ranked", title: "Areas in order", explanation: "Each estimate, with its 90% interval." };
  const ranked = rows.toSorted((a, b) => b.estimate - a.estimate);
  if (rows.length <= MAX_LABELLED_AREAS) {
    if (reference) cardOptions.explanation += " The dotted line is all of them together.";
    return createIntervalChart(cardOptions, ranked, selection, reference);
  }
  const x = ranked.map((_, i) => i + 1);
  const line = {
    x,
    y: getColumn(ranked, "estimate"),
    text: buildHoverTexts(ranked, selection.subject),
    hoverinfo: "text",
    mode: "lines",
    line: { color: COLOURS[0] },
  };
  return createChartCard(cardOptions, [buildBandTrace(x, ranked, COLOURS[0]), line], {
    hovermode: "x",
    xaxis: { title: { text: "Rank" }, tickformat: "," },
    yaxis: buildAxis(selection.subject, "Estimate"),
  });
}

/** Return a card with a line chart. Each of `lines` is a name and a function from a period to its statistics. */
function createTrendChart(cardOptions, subject, lines, height) {
  const traces = lines.flatMap(([name, getPeriodStatistics], i) => {
    const rows = subject.periods
      .map((period, x) => ({ x, name: `${name}, ${getPeriodLabel(period)}`, ...getPeriodStatistics(period) }))
      .filter((row) => row.estimate != null);
    const x = getColumn(rows, "x");
    const color = COLOURS[i % COLOURS.length];
    const line = { color, dash: i < COLOURS.length ? "solid" : "dash" };
    const mode = x.length > 20 ? "lines" : "lines+markers";
    return [
      buildBandTrace(x, rows, color),
      {
        x,
        y: getColumn(rows, "estimate"),
        name: escapeHtml(name),
        text: buildHoverTexts(rows, subject),
        hoverinfo: "text",
        mode,
        line,
      },
    ];
  });
  const tickStep = Math.ceil(subject.periods.length / (innerWidth > 640 ? 9 : 4));
  const tickvals = [...subject.periods.keys()].filter((i) => (subject.periods.length - 1 - i) % tickStep === 0);
  const xaxis = { tickvals, ticktext: tickvals.map((i) => escapeHtml(getPeriodLabel(subject.periods[i]))) };
  return createChartCard(cardOptions, traces, {
    height,
    showlegend: true,
    xaxis,
    yaxis: buildAxis(subject, "Estimate"),
  });
}
