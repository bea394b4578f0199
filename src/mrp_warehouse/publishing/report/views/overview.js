// The first screen: the subjects, the population, the sample size and the precision.
function formatSubjectName({ subject, answer, period }) {
  const periodSuffix = subject.kind === "question" && period !== "all" ? ` (${getPeriodLabel(period)})` : "";
  return (
    subject.label +
    (subject.answers.length > 1 || subject.kind === "election" ? `: ${answer}` : "") +
    (subject.opponent ? ` against ${subject.opponent}` : "") +
    periodSuffix
  );
}

/** Return a table of the estimates of `selections` in `place`, beside those in `parentPlaces`. */
function createSubjectsCard(cardOptions, selections, place, parentPlaces) {
  const rows = selections
    .map((selection) => ({
      selection,
      name: formatSubjectName(selection),
      universe: getUniverse(selection),
      isOnScale: selection.subject.isShare,
      ...getStatistics(selection, place),
      ...Object.fromEntries(
        parentPlaces.map((parent, i) => [`larger${i}`, getStatistics(selection, parent)?.estimate]),
      ),
      reference: parentPlaces.length ? getStatistics(selection, parentPlaces[0])?.estimate : null,
    }))
    .filter((row) => row.estimate != null && hasCandidate(row, row.selection.subject));
  const createValueRenderer = (key) => (row) => getFormatter(row.selection.subject)(row[key]);
  const renderSubjectLink = ({ selection: { subject, answer, geography }, name, universe }) => [
    createLink(
      {
        view: subject.kind === "election" ? "elections" : "opinion",
        [subject.kind]: subject.name,
        answer,
        geography: geography.name,
      },
      name,
    ),
    universe && ` (for ${universe})`,
  ];
  return createTableCard(
    { isWide: true, ...cardOptions },
    [
      {
        heading: humanizeName(selections[0]?.subject.kind ?? ""),
        key: "name",
        render: renderSubjectLink,
        fields: [
          ["Subject", "name"],
          ["For", "universe"],
        ],
      },
      {
        heading: place.by === "area" ? "Here" : getPlaceLabel(place),
        key: "estimate",
        isNumber: true,
        isMain: true,
        render: createValueRenderer("estimate"),
      },
      { ...buildIntervalColumn(), render: (row) => formatInterval(row, getFormatter(row.selection.subject)) },
      rows.some((row) => row.isOnScale) &&
        buildRangeColumn(
          [0, 1],
          `0 to 100%${parentPlaces.length ? `, with a tick for ${getPlaceLabel(parentPlaces[0])}` : ""}`,
        ),
      { heading: "Chance of winning", key: "chance", format: formatProbability },
      { heading: "Turnout", key: "turnout", format: formatPercent, isMinor: true },
      ...parentPlaces.map((parent, i) => ({
        heading: getPlaceLabel(parent),
        key: `larger${i}`,
        isNumber: true,
        render: createValueRenderer(`larger${i}`),
        isMinor: i > 0 || selections[0]?.subject.kind === "election",
      })),
    ],
    rows,
  );
}

/** Return a tile with the median half-width of the areas' 90% intervals. */
function buildPrecisionTile(selections, place) {
  const halfWidths = selections
    .filter((selection) => selection.subject.isShare)
    .flatMap((selection) => getAreaRows(selection, place).map((row) => (row.upper_90 - row.lower_90) / 2));
  return (
    halfWidths.length > 0 && [
      "How sure",
      `± ${formatInteger(Math.max(100 * computeQuantile(halfWidths, 0.5), 1))} points`,
      "for a typical area, nine times in ten",
    ]
  );
}

/** Return a tile with the number of respondents. */
function buildSampleSizeTile(geography, selections, place) {
  const questionFits = filterRows(data.fits, { geography: geography.name }).filter(
    (fit) => !selections.length || selections.some(({ subject }) => subject.name === fit.question),
  );
  const [minCount, maxCount] = computeExtent(getColumn(questionFits.length ? questionFits : data.fits, "respondents"));
  const localCounts =
    place.by === "all"
      ? []
      : selections.map((selection) =>
          computeSum(getAreaRows({ ...selection, period: "all" }, place).map((row) => row.respondents ?? 0)),
        );
  const localCount = Math.max(0, ...localCounts);
  let detail = "survey respondents";
  if (localCount) detail = `respondents, about ${formatInteger(localCount)} of them${formatPlaceSuffix(place)}`;
  else if (minCount < 0.9 * maxCount) detail = `respondents at most, and ${formatInteger(minCount)} at least`;
  return maxCount > 0 && ["From", formatInteger(maxCount), detail];
}

function renderOverview() {
  const menus = new Menus();
  const place = getSelectedPlace();
  const subjects = [...questions, ...elections];
  const geography = menus.addGeographyMenu([...new Set(subjects.flatMap((subject) => subject.geographies))]);
  const [questionSelections, electionSelections] = [questions, elections].map((subjectsOfKind) =>
    listSelections(subjectsOfKind, geography),
  );
  const areas = getAreasInPlace(geography, place);
  const subjectCounts = [
    [questionSelections, "question"],
    [electionSelections, "election"],
  ]
    .filter(([selections]) => selections.length)
    .map(([selections, noun]) => formatCount(getDistinct(selections, "subject").length, noun));
  const population = computeSum(getColumn(areas, "population"));
  const parentPlaces = place.by === "all" ? [] : [OVERALL_PLACE];
  return [
    menus.node,
    createHeading(
      `${formatList(flattenTruthy([questionSelections.length && "Opinion", electionSelections.length && (questionSelections.length ? "votes" : "Votes")]))} in each area${formatPlaceSuffix(place).replace(" in ", " of ")}`,
      `These are estimates for ${formatList(subjectCounts)}, in ${formatCount(areas.length, "area")} (${geography.label}). `,
      "Few areas have enough respondents for a poll of their own. So a model learns how answers differ between kinds of people and places, and applies that to who lives in each area.",
    ),
    createTiles(
      population > 100 * areas.length && [
        "For",
        new Intl.NumberFormat("en", {
          notation: "compact",
          compactDisplay: "long",
          maximumSignificantDigits: 3,
        }).format(population),
        "people whom the population tables count",
      ],
      buildSampleSizeTile(geography, questionSelections, place),
      buildPrecisionTile([...questionSelections, ...electionSelections], place),
    ),
    createCardGrid(
      createSubjectsCard(
        {
          id: "questions",
          title: `Opinion${formatPlaceSuffix(place)}`,
          explanation:
            "The share who say yes or give the answer, or else the mean. The model gives a 90% chance that the true figure lies in the interval. That leaves out any bias of the survey itself.",
        },
        questionSelections,
        place,
        parentPlaces,
      ),
      createSubjectsCard(
        { id: "votes", title: `Votes${formatPlaceSuffix(place)}`, explanation: "Each party's share of the vote." },
        electionSelections,
        place,
        parentPlaces,
      ),
      createAreaFinder(geography, place, 8),
    ),
  ];
}
