// One area's page, which prints as a fact sheet.
/** Return a searchable table of the areas in `place`. */
function createAreaFinder(geography, place, maxRows) {
  const rows = getAreasInPlace(geography, place).map((area) => ({
    area,
    name: area.name,
    id: area.id,
    population: area.population,
    within: area.places[0] && getPlaceLabel(area.places[0]),
  }));
  return (
    createTableCard(
      { id: "finder", title: "Find your area", isSearchable: true, isWide: true, maxRows },
      [
        buildAreaColumn(geography),
        { heading: getVariableLabel(geography.groupings[0] ?? ""), key: "within" },
        { heading: "People", key: "population", format: formatInteger },
      ],
      rows,
    ) || createNote(`There are none of these areas${formatPlaceSuffix(place)}.`)
  );
}

function createAreaScenariosCard(selections, areaPlace) {
  const rows = selections.flatMap((selection) =>
    getDistinct(selection.subject.series, "scenario")
      .filter(Boolean)
      .map((scenario) => ({
        name: `${humanizeName(scenario)}: ${formatSubjectName(selection)}`,
        ...getStatistics(selection, areaPlace, { scenario }),
      })),
  );
  return createTableCard(
    { id: "scenarios", title: "What if", isWide: true, maxRows: 8 },
    [
      { heading: "Scenario", key: "name" },
      ...buildEstimateColumns(formatPercent, "Share"),
      { heading: "Chance of winning", key: "chance", format: formatProbability },
    ],
    rows.filter((row) => row.estimate != null),
  );
}

/** Return cards with the selected subject's groups and trend in `area`. */
function createAreaDetailCards(geography, area, areaPlace, parentPlaces) {
  const hasDetail = (subject) =>
    filterRows(subject.series, { geography: geography.name, group_by: "area" }).some(
      (series) => series.variable || series.since || (subject.kind === "question" && series.period !== "all"),
    );
  const menus = new Menus();
  const subjects = [...questions, ...elections].filter(hasDetail);
  if (!subjects.length) return null;
  const selection = { ...menus.addSubjectMenus(subjects), geography, period: "all" };
  const { subject } = selection;
  const lines = [areaPlace, ...parentPlaces].map((place) => [
    place === areaPlace ? area.name : getPlaceLabel(place),
    (period) => getStatistics({ ...selection, period }, place),
  ]);
  const explanation = `${humanizeName(describeMeasure(selection))}${subject.kind === "question" && subject.periods.length ? ", all periods together" : ""}.`;
  return [
    createElement(
      "div",
      { class: "card wide screen-only" },
      createElement("h3", {}, "In more detail"),
      menus.node.childElementCount ? menus.node : createNote(subject.label),
    ),
    createGroupsCard({ title: `${subject.label}, by group`, explanation }, selection, areaPlace),
    subject.kind === "question" &&
      subject.periods.length > 1 &&
      createTrendChart({ id: "trend", title: `${subject.label}, over time`, isWide: true }, subject, lines, 220),
  ];
}

function renderArea() {
  const menus = new Menus();
  const place = getSelectedPlace();
  const geography = menus.addGeographyMenu([
    ...new Set([...questions, ...elections].flatMap((subject) => subject.geographies)),
  ]);
  const area = geography.areas.find((candidate) => candidate.id === getUrlParameter("area"));
  if (!area)
    return [
      menus.node,
      createHeading(`Choose an area${formatPlaceSuffix(place)}`, "Each has a page with all its estimates."),
      createCardGrid(createAreaFinder(geography, place)),
    ];
  const isIntermediatePlace = (parent) =>
    ![1, geography.areas.length].includes(getAreasInPlace(geography, parent).length);
  const areaPlace = { by: "area", id: area.id };
  const parentPlaces = [...area.places.filter(isIntermediatePlace).slice(0, 1), OVERALL_PLACE];
  const [questionSelections, electionSelections] = [questions, elections].map((subjectsOfKind) =>
    listSelections(subjectsOfKind, geography),
  );
  const respondents = questionSelections
    .map((selection) => getStatistics({ ...selection, period: "all" }, areaPlace)?.respondents)
    .filter((count) => count != null);
  const facts = [
    geography.label,
    ...area.places.map(getPlaceLabel).filter((name) => name !== area.name),
    area.population > 100 && `${formatInteger(area.population)} people counted`,
  ];
  return [
    createElement(
      "p",
      { class: "screen-only" },
      createLink({ area: null }, "Choose another area"),
      " ",
      createElement("button", { onclick: () => print() }, "Print this page"),
    ),
    createHeading(area.name, `${flattenTruthy(facts).join(" · ")}.`),
    createNote(
      respondents.length > 0 &&
        `${humanizeName(formatCount(Math.max(...respondents), "respondent"))} at most came from here. `,
      "These estimates rest mainly on similar people in similar places. The model gives a 90% chance that each true figure lies in its interval.",
    ),
    createCardGrid(
      createSubjectsCard({ id: "votes", title: "How it votes" }, electionSelections, areaPlace, parentPlaces),
      createSubjectsCard({ id: "questions", title: "What it thinks" }, questionSelections, areaPlace, parentPlaces),
      createAreaDetailCards(geography, area, areaPlace, parentPlaces),
      createAreaScenariosCard(electionSelections, areaPlace),
    ),
  ];
}
