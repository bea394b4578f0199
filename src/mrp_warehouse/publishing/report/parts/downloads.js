// Tables as CSV, and charts as SVG with a title and a source line.
const FIGURE_WIDTH = 760;
const LINE_LENGTH_BY_FONT_SIZE = { 17: 78, 13: 110 };

function saveFile(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  createElement("a", { href, download: `${build.study_name}-${name}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Return `value` as a CSV field, escaping text that a spreadsheet would run as a formula. */
function formatCsvCell(value) {
  return typeof value === "string"
    ? `"${value.replace(/^\s*[=+\-@]|^[\t\r]/, "'$&").replaceAll('"', '""')}"`
    : String(value ?? "");
}

function saveTable(id, columns, rows) {
  const fields = columns.flatMap((column) => column.fields ?? [[column.heading, column.key]]);
  const lines = [getColumn(fields, 0), ...rows.map((row) => fields.map(([, key]) => row[key]))];
  if (build.is_simulated) lines.forEach((line, i) => line.push(i === 0 ? "Data" : "SIMULATED"));
  saveFile(`${id}.csv`, "text/csv", `\ufeff${lines.map((line) => line.map(formatCsvCell).join(",")).join("\r\n")}\r\n`);
}

/** Download `images`, SVG elements with a height, stacked in one captioned SVG file. */
function saveFigure({ id, title, explanation }, images) {
  const parts = [];
  let y = 12;
  const addText = (text, size, style) => {
    for (const line of text.match(new RegExp(`\\S.{0,${LINE_LENGTH_BY_FONT_SIZE[size]}}(?=\\s|$)|\\S+`, "g")) ?? []) {
      y += 1.35 * size;
      parts.push(createSvgElement("text", { x: 16, y, "font-size": size, ...style }, line));
    }
  };
  addText(document.getElementById("title").textContent, 17, { "font-weight": "bold" });
  addText(`${title}. ${explanation ?? ""}`, 13, { fill: "#4d5b68" });
  if (build.is_simulated)
    addText("SIMULATED DATA: none of these figures describes real people.", 13, {
      fill: "#b30000",
      "font-weight": "bold",
    });
  for (const image of images) {
    parts.push(populateElement(image, { x: 16, y: y + 10 }, []));
    y += 10 + Number(image.getAttribute("height"));
  }
  addText(`Source: ${studyTitle}, estimated by MRP with mrp-warehouse on ${build.day}.`, 13, { fill: "#4d5b68" });
  const size = { width: FIGURE_WIDTH + 32, height: Math.ceil(y + 16) };
  const figure = createSvgElement(
    "svg",
    { ...size, viewBox: `0 0 ${size.width} ${size.height}`, "font-family": "Helvetica, Arial, sans-serif" },
    createSvgElement("rect", { ...size, fill: "#fff" }),
    parts,
  );
  saveFile(`${id}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(figure));
}
