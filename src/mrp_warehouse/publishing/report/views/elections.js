// One election in a place: votes, seats, the closest and tipping-point seats, and scenarios.
const KEY_SEAT_COUNT = 10;
const SEAT_COLUMNS = [
  { heading: "Seats expected", key: "expected_seats", format: formatOneDecimal, isMain: true },
  buildIntervalColumn(formatInteger),
  { heading: "Of", key: "total_seats", format: formatInteger, isMinor: true },
  { heading: "Chance of a majority", key: "majority_probability", format: formatProbability },
  { heading: "Of a tie", key: "tie_probability", format: formatProbability, isMinor: true },
];

/** Return the id of the chamber whose areas are exactly those of `place`, or null. */
function findChamber({ chambers_by: by, areas }, place) {
  if (by) return place.by === by ? place.id : null;
  return areas.every((area) => isInPlace(area, place)) ? "all" : null;
}

/** Return charts of the seat distribution and of seats under a uniform swing. */
function createSeatCharts(partyCriteria, outcome) {
  const [{ seats, chances: probabilities }] = filterRows(data.seat_distribution, partyCriteria);
  const [swings] = filterRows(data.seat_swings, partyCriteria);
  const isCompleteChamber = outcome.majority_probability != null;
  const kinds = isCompleteChamber
    ? [
        ["A majority", 1, COLOURS[0]],
        ["A tie", 0, GREY],
        ["Short of half", -1, COLOURS[1]],
      ]
    : [["Seats", null, COLOURS[0]]];
  const bars = kinds
    .map(([name, majoritySign, color]) => {
      const indices = [...seats.keys()].filter(
        (i) => !isCompleteChamber || Math.sign(2 * seats[i] - outcome.total_seats) === majoritySign,
      );
      return {
        type: "bar",
        name,
        x: indices.map((i) => seats[i]),
        y: indices.map((i) => probabilities[i]),
        width: 0.85,
        marker: { color },
        hovertemplate: "%{x} seats: %{y:.1%}<extra></extra>",
      };
    })
    .filter((trace) => trace.x.length);
  const buildSeatAxis = (values) => ({
    title: { text: "Seats" },
    ...(computeQuantile(values, 1) - computeQuantile(values, 0) < 8 && { dtick: 1 }),
  });
  return [
    createChartCard(
      { id: "seats", title: `Seats for ${partyCriteria.party}`, explanation: "The chance of each total." },
      bars,
      {
        showlegend: isCompleteChamber,
        barmode: "overlay",
        xaxis: buildSeatAxis(seats),
        yaxis: { tickformat: "~%", title: { text: "Chance" } },
      },
    ),
    swings.seats.length > 1 &&
      createChartCard(
        { id: "swing", title: "Seats under a uniform swing", explanation: "If every area moved by the same amount." },
        [
          {
            x: swings.shares,
            y: swings.seats,
            mode: "lines+markers",
            line: { color: COLOURS[0] },
            hovertemplate: "%{x:.1%}: %{y:.1f} seats<extra></extra>",
          },
        ],
        { xaxis: { tickformat: "~%", title: { text: "Share of the vote" } }, yaxis: buildSeatAxis(swings.seats) },
      ),
  ];
}

function createChambersCard(partyCriteria, geography, place) {
  const by = geography.chambers_by;
  const chamberIds = new Set(
    getAreasInPlace(geography, place).flatMap((area) => getColumn(filterRows(area.places, { by }), "id")),
  );
  const rows = filterRows(data.chamber_outcomes, partyCriteria)
    .filter((row) => chamberIds.has(row.chamber))
    .map((row) => ({ ...row, name: getPlaceLabel({ by, id: row.chamber }) }));
  const uncountedNames = getColumn(
    rows.filter((row) => !row.total_seats),
    "name",
  );
  const explanation = `Seats for ${partyCriteria.party}. Choose a chamber to see it alone.${uncountedNames.length ? ` Seats can't be counted in ${formatList(uncountedNames)}, where some areas' numbers of seats are unknown.` : ""}`;
  return createTableCard(
    { id: "chambers", title: "Each chamber", explanation, isWide: true, defaultSort: "name", maxRows: 12 },
    [
      {
        heading: getVariableLabel(by),
        key: "name",
        render: (row) => createLink({ place: getPlaceKey({ by, id: row.chamber }) }, row.name),
      },
      { heading: "Vote", key: "vote_share", format: formatPercent, isMinor: true },
      ...SEAT_COLUMNS,
    ],
    rows,
  );
}

function describeMajority({ majority_probability: probability, tie_probability: tie, total_seats: seats }) {
  if (probability == null) return ["Chance of a majority", "Unknown", "These seats are only part of the chamber"];
  const threshold = `A majority is ${formatInteger(Math.floor(seats / 2) + 1)} seats`;
  return [
    "Chance of a majority",
    formatProbability(probability),
    seats % 2 ? threshold : `${threshold}. Chance of a tie: ${formatProbability(tie)}`,
  ];
}

/** Return `[tiles, cards]` about the seats in `place`. A note replaces the tiles if seats cannot be counted. */
function createSeatSections({ subject, answer, geography }, place) {
  const electionCriteria = { election: subject.name, geography: geography.name };
  const chamber = findChamber(geography, place);
  const partyCriteria = { ...electionCriteria, party: answer };
  if (chamber === null) {
    return geography.chambers_by
      ? [null, createChambersCard(partyCriteria, geography, place)]
      : [createNote("Seats are counted for the whole chamber. ", createLink({ place: null }, "See it whole"), ".")];
  }
  const [outcome] = filterRows(data.chamber_outcomes, { ...partyCriteria, chamber });
  if (!outcome?.total_seats)
    return [
      createNote("Seats can't be counted here, because the areas have none, or some areas' numbers are unknown."),
    ];
  const parties = filterRows(data.chamber_outcomes, { ...electionCriteria, chamber });
  const scenarios = filterRows(data.scenario_outcomes, { ...partyCriteria, chamber }).map((row) => ({
    ...row,
    name: humanizeName(row.scenario),
  }));
  const voteColumn = { heading: "Vote", key: "vote_share", format: formatPercent, isMinor: true };
  return [
    createTiles(
      [
        `Seats for ${answer}`,
        `${formatInteger(outcome.expected_seats)} of ${formatInteger(outcome.total_seats)}`,
        `90% interval: ${formatInterval(outcome, formatInteger)}`,
      ],
      describeMajority(outcome),
    ),
    [
      parties.length > 1 &&
        createTableCard(
          { id: "parties", title: "Every party", isWide: true, defaultSort: "-expected_seats" },
          [{ heading: "Party", key: "party" }, voteColumn, ...SEAT_COLUMNS],
          parties,
        ),
      createSeatCharts({ ...partyCriteria, chamber }, outcome),
      scenarios.length > 0 &&
        createTableCard(
          { id: "scenarios", title: `What if: seats for ${answer}`, isWide: true },
          [
            { heading: "Scenario", key: "name" },
            voteColumn,
            {
              heading: "Change in seats",
              key: "seat_change",
              format: createSignedFormatter(formatOneDecimal),
              isMinor: true,
            },
            ...SEAT_COLUMNS,
          ],
          [{ ...outcome, name: "As estimated" }, ...scenarios],
        ),
    ],
  ];
}

/** Return tables of the closest seats and of the likeliest tipping points. */
function createKeySeatCards(rows, { subject, answer, geography }, place) {
  const [margins] = filterRows(data.series, {
    kind: "margin",
    subject: subject.name,
    answer,
    geography: geography.name,
  });
  const marginRows = rows.map((row) => {
    const margin = getSeriesStatistics(margins, row.id);
    return {
      ...row,
      lead: margin?.estimate ?? (subject.answers.length === 1 ? 2 * row.estimate - 1 : null),
      tipping: margin?.tipping,
      past_share: margin?.past_share,
    };
  });
  const closest = marginRows.filter((row) => row.lead != null).sort((a, b) => Math.abs(a.lead) - Math.abs(b.lead));
  const tippingRows = marginRows
    .filter((row) => row.tipping && (!geography.chambers_by || findChamber(geography, place)))
    .sort((a, b) => b.tipping - a.tipping);
  const nameColumn = buildAreaColumn(geography);
  const winColumn = { heading: "Chance of winning", key: "chance", format: formatProbability };
  return [
    createTableCard(
      {
        id: "closest",
        title: "The closest seats",
        explanation: `${answer}'s lead over its strongest rival, in points.`,
        maxRows: KEY_SEAT_COUNT,
      },
      [
        nameColumn,
        { heading: "Lead", key: "lead", format: createSignedFormatter(formatPoints), isMain: true },
        winColumn,
        { heading: "Past share", key: "past_share", format: formatPercent, isMinor: true },
      ],
      closest.slice(0, 5 * KEY_SEAT_COUNT),
    ),
    createTableCard(
      {
        id: "deciding",
        title: "The deciding seats",
        explanation: `The chance that a seat is the one that would give ${answer} a majority.`,
        maxRows: KEY_SEAT_COUNT,
      },
      [nameColumn, { heading: "Chance of deciding", key: "tipping", format: formatPercent, isMain: true }, winColumn],
      tippingRows,
    ),
  ];
}

function createScenarioCard(selection, place) {
  const menus = new Menus();
  const names = getDistinct(selection.subject.series, "scenario").filter(Boolean);
  if (!names.length) return null;
  const scenario = menus.addMenu("scenario", "Scenario", names, humanizeName);
  const table = createTableCard(
    {
      id: "scenario-areas",
      title: `What if: each area under “${humanizeName(scenario)}”`,
      isWide: true,
      defaultSort: "name",
      maxRows: KEY_SEAT_COUNT,
    },
    [
      buildAreaColumn(selection.geography),
      ...buildEstimateColumns(formatPercent, "Share"),
      { heading: "Change, in points", key: "share_change", format: createSignedFormatter(formatPoints), isMinor: true },
      { heading: "Chance of winning", key: "chance", format: formatProbability },
    ],
    getAreaRows(selection, place, { scenario }),
  );
  if (table) table.firstChild.after(menus.node);
  return table;
}

function renderElections() {
  const menus = new Menus();
  const place = getSelectedPlace();
  const selection = menus.addSelectionMenus(elections);
  const rows = getAreaRows(selection, place);
  if (!rows.length) return [menus.node, createHeadline(selection, place, rows)];
  const [seatTiles, seatCards] = createSeatSections(selection, place);
  return [
    menus.node,
    createHeadline(selection, place, rows),
    seatTiles,
    createCardGrid(
      createMapCard(rows, selection),
      seatCards,
      createKeySeatCards(rows, selection, place),
      createScenarioCard(selection, place),
      createRankedChart(rows, selection, getStatistics(selection, place)),
      createAreasCard(rows, selection),
    ),
  ];
}
