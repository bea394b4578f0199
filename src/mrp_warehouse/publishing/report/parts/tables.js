// Tables that can be sorted, searched, printed in full and downloaded.
// A column has a `heading` and a row `key`. Optional: `format(value)` or `render(row)` for its cells, `fields` (pairs of
// a heading and a key) for its CSV columns, `isMain` (bold) and `isMinor` (hidden on narrow screens).
const ROW_BATCH_SIZE = 250;

const buildIntervalColumn = (format) => ({
  heading: "90% interval",
  key: "lower_90",
  isNumber: true,
  isInterval: true,
  render: (row) => formatInterval(row, format),
  fields: [
    ["90% from", "lower_90"],
    ["90% to", "upper_90"],
  ],
});
const buildEstimateColumns = (format, heading = "Estimate") => [
  { heading, key: "estimate", format, isMain: true },
  buildIntervalColumn(format),
];
const buildAreaColumn = (geography) => ({
  heading: "Area",
  key: "name",
  fields: [
    ["Area", "name"],
    ["Id", "id"],
  ],
  render: (row) => createLink({ view: "area", geography: geography.name, area: row.id }, row.name),
});

/** Return a column that draws each row's interval on a scale from `low` to `high`, with a tick at its `reference`. */
function buildRangeColumn([low, high], heading) {
  const toPosition = (value) => `${(100 * (value - low)) / (high - low || 1)}%`;
  const createLine = (from, to, stroke, width) =>
    createSvgElement("line", { x1: toPosition(from), x2: toPosition(to), y1: 7, y2: 7, stroke, "stroke-width": width });
  const render = (row) =>
    row.isOnScale !== false &&
    createSvgElement(
      "svg",
      { "aria-hidden": "true" },
      createLine(low, high, "#dde3e9", 2),
      createLine(row.lower_90, row.upper_90, "#9cc7e4", 8),
      row.reference != null &&
        createSvgElement("line", {
          x1: toPosition(row.reference),
          x2: toPosition(row.reference),
          y1: 0,
          y2: 14,
          stroke: "#4d5b68",
          "stroke-width": 1.5,
        }),
      createSvgElement("circle", { cx: toPosition(row.estimate), cy: 7, r: 4, fill: "#16324f" }),
    );
  return { heading, key: "estimate", render, fields: [], isMinor: true, isRange: true };
}

/** Return `rows` ordered by the key `sort`, descending if it starts with "-". Nulls come last. */
function sortRows(rows, sort) {
  const key = sort.replace(/^-/, "");
  const sign = sort.startsWith("-") ? -1 : 1;
  const compare = (a, b) => (typeof a === "string" ? compareNaturally(a, b) : a - b);
  return key ? rows.toSorted((a, b) => (a[key] == null) - (b[key] == null) || sign * compare(a[key], b[key])) : rows;
}

function getColumnClass({ format, isNumber, isMinor, isMain, isRange, isInterval }) {
  return flattenTruthy([
    (format || isNumber) && "number",
    isMinor && "minor",
    isMain && "main",
    isRange && "range",
    isInterval && "interval",
  ]).join(" ");
}

/** Return a card with a table, or false if there are no rows. Columns that are falsy or all null are omitted. */
function createTableCard(cardOptions, allColumns, allRows) {
  const { id, title, isSearchable, defaultSort = "", maxRows = 60 } = cardOptions;
  const columns = allColumns.filter((column) => column && allRows.some((row) => row[column.key] != null));
  const table = createElement("table", {});
  const status = createElement("p", { class: "note", role: "status" });
  const showAllButton = createElement("button", { class: "more", onclick: () => addRemainingRows(table.tBodies[0]) });
  let rows = allRows;

  const createCell = (column, row) =>
    createElement(
      "td",
      { class: getColumnClass(column) },
      row[column.key] != null && (column.render?.(row) ?? (column.format ?? String)(row[column.key])),
    );
  const addRows = (body, count) => {
    const start = body.rows.length;
    populateElement(
      body,
      {},
      rows.slice(start, start + count).map((row) =>
        createElement(
          "tr",
          {},
          columns.map((column) => createCell(column, row)),
        ),
      ),
    );
    showAllButton.hidden = body.rows.length === rows.length;
  };
  const addRemainingRows = (body) => {
    if (!body.isConnected) return;
    if (document.activeElement === showAllButton) table.parentElement.focus({ preventScroll: true });
    addRows(body, ROW_BATCH_SIZE);
    if (!showAllButton.hidden) setTimeout(addRemainingRows, 0, body);
  };
  const createHeaderCell = (column, index, sort) => {
    const direction = { [column.key]: "ascending", [`-${column.key}`]: "descending" }[sort];
    const startsDescending = column.format || column.isNumber;
    const onclick = () => {
      const sortsDescending = direction ? direction === "ascending" : startsDescending;
      replaceUrlParameters({ [`sort-${id}`]: sortsDescending ? `-${column.key}` : column.key });
      renderTable();
      document.getElementById(`${id}-heading-${index}`).focus();
    };
    const text = column.isRange
      ? column.heading
      : createElement("button", { id: `${id}-heading-${index}`, onclick }, column.heading);
    return createElement(
      "th",
      { scope: "col", class: getColumnClass(column), "aria-sort": !column.isRange && direction },
      text,
    );
  };
  const renderTable = () => {
    const sort = getUrlParameter(`sort-${id}`) ?? defaultSort;
    const query = isSearchable && getUrlParameter("search");
    const matchesQuery = query && buildSearchPredicate(query);
    rows = sortRows(query ? allRows.filter((row) => matchesQuery(row.area)) : allRows, sort);
    table.replaceChildren(
      createElement(
        "thead",
        {},
        createElement(
          "tr",
          {},
          columns.map((column, index) => createHeaderCell(column, index, sort)),
        ),
      ),
    );
    status.textContent = query ? `${formatInteger(rows.length)} found` : "";
    showAllButton.textContent = `Show all ${formatInteger(rows.length)}`;
    addRows(table.createTBody(), maxRows);
  };

  const oninput = (event) => {
    replaceUrlParameters({ search: event.target.value });
    renderTable();
  };
  const searchField =
    isSearchable &&
    createElement(
      "label",
      {},
      "Search by name or id",
      createElement("input", {
        id: "search",
        type: "search",
        autocomplete: "off",
        value: getUrlParameter("search"),
        oninput,
      }),
    );
  table.showAll = () => addRows(table.tBodies[0], Infinity);
  renderTable();
  const download = { format: "CSV", save: () => saveTable(id, columns, rows) };
  const scrollContainer = createElement(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": title },
    table,
  );
  return (
    allRows.length > 0 && createCard({ ...cardOptions, download }, searchField, status, scrollContainer, showAllButton)
  );
}

addEventListener("beforeprint", () => document.querySelectorAll("table").forEach((table) => table.showAll()));
