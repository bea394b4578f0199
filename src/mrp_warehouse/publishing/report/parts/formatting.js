// Formatting of numbers and selections as text.
const createFixedFormatter = (digits) =>
  new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" })
    .format;
const formatInteger = createFixedFormatter(0);
const formatOneDecimal = createFixedFormatter(1);
const formatPercent = (share) => `${formatOneDecimal(100 * share)}%`;
const createSignedFormatter = (format) => (value) =>
  `${value > 0 ? "+" : value < 0 ? "−" : ""}${format(Math.abs(value))}`;
const formatPoints = (share) => formatOneDecimal(100 * share);
const formatCount = (count, noun) => `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;
const formatList = (texts) => new Intl.ListFormat("en-GB").format(texts);
const getFormatter = (subject) => (subject.isShare ? formatPercent : createFixedFormatter(subject.digits));
const getDifferenceFormatter = (subject) => (subject.isShare ? formatPoints : createFixedFormatter(subject.digits));
const formatInterval = (row, format) => `${format(row.lower_90)} to ${format(row.upper_90)}`;
const formatWithInterval = (row, format) => `${format(row.estimate)} (${formatInterval(row, format)})`;
const formatPlaceSuffix = (place) => (place.by === "all" ? "" : ` in ${getPlaceLabel(place)}`);

function formatProbability(probability) {
  const rounded = Math.round(100 * probability);
  if (rounded > 99) return ">99%";
  if (rounded < 1) return "<1%";
  return `${rounded}%`;
}

function describeMeasure({ subject, answer }) {
  if (subject.type === "election")
    return `${answer}'s share of the vote${subject.opponent ? ` against ${subject.opponent}` : ""}`;
  if (subject.type === "categorical") return `share who answer ${answer}`;
  return { binary: "share who say yes", numeric: "mean answer", scale: "mean score" }[subject.type];
}

function formatTitle(selection, place) {
  const period = selection.subject.kind === "election" ? selection.subject.periods[0] : selection.period;
  const periodSuffix =
    period && selection.subject.periods.length
      ? `, ${period === "all" ? "all periods together" : getPeriodLabel(period)}`
      : "";
  return `${selection.subject.label}: ${describeMeasure(selection)}${formatPlaceSuffix(place)}${periodSuffix}`;
}

/** Return the description of the population that the estimates are for, or null if it is everyone. */
function getUniverse(selection) {
  const describes = findSeries(selection, { group_by: "area", variable: null })[0]?.describes;
  return describes && describes !== "everyone" ? describes : null;
}

function buildEstimateTile(name, row, subject) {
  return (
    row && [name, getFormatter(subject)(row.estimate), `90% interval: ${formatInterval(row, getFormatter(subject))}`]
  );
}
