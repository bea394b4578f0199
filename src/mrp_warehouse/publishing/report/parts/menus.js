// Menus are built from the URL, so they can't disagree with the displayed values.
const getPlaceKey = (place) => (place.by === "all" ? "" : `${place.by}=${place.id}`);
const places = new Map(
  [...geographies.values()]
    .flatMap((geography) => geography.areas.flatMap((area) => area.places))
    .map((place) => [getPlaceKey(place), place]),
);
const getSelectedPlace = () => places.get(getUrlParameter("place")) ?? OVERALL_PLACE;

function createSelect(id, title, options, onchange) {
  return createElement(
    "label",
    {},
    title,
    createElement("select", { id, autocomplete: "off", onchange: (event) => onchange(event.target.value) }, options),
  );
}

function createPlaceMenu() {
  const groupings = groupBy(places.values(), (place) => place.by);
  const createOption = (place) =>
    new Option(getPlaceLabel(place), getPlaceKey(place), false, place === getSelectedPlace());
  const groups = [...groupings].map(([by, groupPlaces]) =>
    createElement(
      "optgroup",
      { label: getVariableLabel(by) },
      groupPlaces.sort((a, b) => compareNaturally(getPlaceLabel(a), getPlaceLabel(b))).map(createOption),
    ),
  );
  return places.size > 1
    ? createSelect("place", "Place", [new Option("Everywhere", ""), groups], (place) =>
        navigateTo({ place, area: null }),
      )
    : null;
}

/** A row of menus, in `node`. Each method adds menus and returns what is selected in them. */
class Menus {
  node = createElement("div", { class: "menus" });

  /** Add a menu if there are several `items`. Return the item that the URL parameter `id` names, or else the first. */
  addMenu(id, title, items, getItemLabel = String, getItemKey = String) {
    const item = items.find((candidate) => getItemKey(candidate) === getUrlParameter(id)) ?? items[0];
    const options = items.map(
      (candidate) => new Option(getItemLabel(candidate), getItemKey(candidate), false, candidate === item),
    );
    if (items.length > 1) this.node.append(createSelect(id, title, options, (value) => navigateTo({ [id]: value })));
    return item;
  }

  /** Return the selected geography. Those with areas in the selected place are listed first. */
  addGeographyMenu(names) {
    const hasAreaInPlace = (geography) => geography.areas.some((area) => isInPlace(area, getSelectedPlace()));
    const available = names.map((name) => geographies.get(name)).sort((a, b) => hasAreaInPlace(b) - hasAreaInPlace(a));
    return this.addMenu(
      "geography",
      "Areas",
      available,
      (geography) => geography.label,
      (geography) => geography.name,
    );
  }

  /** Return the selected subject and answer. */
  addSubjectMenus(subjects) {
    const kinds = getDistinct(subjects, "kind");
    const id = kinds.length > 1 ? "subject" : kinds[0];
    const subject = this.addMenu(
      id,
      humanizeName(kinds.join(" or ")),
      subjects,
      (subject) => subject.label,
      (subject) => (kinds.length > 1 ? subject.key : subject.name),
    );
    return {
      subject,
      answer: this.addMenu("answer", subject.kind === "election" ? "Party" : "Answer", subject.answers),
    };
  }

  /** Return the selected period, by default the latest, or null for an election. */
  addPeriodMenu(subject) {
    return subject.kind === "question"
      ? this.addMenu("period", "Period", [...subject.periods.toReversed(), "all"], getPeriodLabel)
      : null;
  }

  /** Add the subject, answer, geography and period menus, and return the selection. */
  addSelectionMenus(subjects, isSeriesAvailable = () => true) {
    const { subject, answer } = this.addSubjectMenus(subjects);
    const geography = this.addGeographyMenu(
      getDistinct(subject.series.filter(isSeriesAvailable), "geography").sort(
        (a, b) => subject.geographies.indexOf(a) - subject.geographies.indexOf(b),
      ),
    );
    return { subject, answer, geography, period: this.addPeriodMenu(subject) };
  }
}

/** Return a selection for each answer of each subject in `geography`, in its latest period. */
function listSelections(subjects, geography) {
  return subjects
    .filter((subject) => subject.geographies.includes(geography.name))
    .flatMap((subject) =>
      subject.answers.map((answer) => ({ subject, answer, geography, period: subject.periods.at(-1) ?? "all" })),
    );
}
