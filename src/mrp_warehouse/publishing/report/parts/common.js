// Utilities for arrays and DOM elements. Users' text only ever becomes a text node or an attribute.
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const compareNaturally = new Intl.Collator("en", { numeric: true }).compare;
const getDistinct = (rows, key) => [...new Set(rows.map((row) => row[key]))];
const getColumn = (rows, key) => rows.map((row) => row[key]);
const computeSum = (values) => values.reduce((total, value) => total + value, 0);
const computeQuantile = (values, probability) =>
  Float64Array.from(values).sort()[Math.round(probability * (values.length - 1))];
const computeExtent = (values) => [computeQuantile(values, 0), computeQuantile(values, 1)];
const flattenTruthy = (children) => [children].flat(Infinity).filter(Boolean);

/** Return a Map from each key to its rows. */
function groupBy(rows, getKey) {
  const groups = new Map();
  for (const row of rows) {
    const key = getKey(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

/** Return the rows that have every value in `criteria`. A missing value matches null. */
function filterRows(rows, criteria) {
  const pairs = Object.entries(criteria);
  return rows.filter((row) => pairs.every(([key, value]) => (row[key] ?? null) === value));
}

/**
 * Set `attributes` and `on...` handlers, append `children`, and return `node`. Falsy ones are skipped, except an
 * attribute of 0.
 */
function populateElement(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value || value === 0) node.setAttribute(name, value);
  }
  for (const child of flattenTruthy(children)) node.append(child);
  return node;
}

const createElement = (tag, attributes, ...children) =>
  populateElement(document.createElement(tag), attributes, children);
const createSvgElement = (tag, attributes, ...children) =>
  populateElement(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);
const createNote = (...text) => createElement("p", { class: "note" }, text);
const createCardGrid = (...children) => createElement("div", { class: "cards" }, children);
const createHeading = (title, ...text) => [
  createElement("h2", { id: "title" }, title),
  createElement("p", { id: "summary", class: "lead" }, text),
];

/** Return a row of tiles. Each of `contents` is `[name, value, detail]`, or falsy to be skipped. */
function createTiles(...contents) {
  const createTile = ([name, value, detail]) =>
    createElement(
      "div",
      { class: "tile" },
      createElement("span", {}, name),
      createElement("strong", {}, value),
      createElement("span", {}, detail),
    );
  return createElement("div", { class: "tiles" }, contents.filter(Boolean).map(createTile));
}

/** Return a titled section. `download`, if set, is `{ format, save }` and adds a button. */
function createCard({ id, title, explanation, isWide, download }, ...children) {
  const button =
    download &&
    createElement(
      "button",
      { onclick: download.save, "aria-label": `Download ${download.format}: ${title}` },
      `Download ${download.format}`,
    );
  const header = createElement("div", { class: "card-top" }, createElement("h3", {}, title), button);
  return createElement(
    "section",
    { id, class: isWide ? "card wide" : "card" },
    header,
    explanation && createNote(explanation),
    children,
  );
}
