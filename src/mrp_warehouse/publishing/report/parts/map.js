// The map is plain SVG, since recolouring thousands of areas with Plotly takes seconds.
const SEQUENTIAL_COLOURS = ["#f0f6d8", "#cfe9b8", "#94d2b9", "#55b5c0", "#2b8dbd", "#255ea6", "#1d2f7a"];
const DIVERGING_COLOURS = ["#a84a06", "#e08214", "#fdbf6f", "#fee8c8", "#d6e8f4", "#92c5de", "#4393c3", "#17528c"];
const VOTE_BREAKS = [0.3, 0.4, 0.45, 0.5, 0.55, 0.6, 0.7];
const MAP_HEIGHT_RATIO = 0.62;
const MAX_ZOOM = 400;
const MIN_DRAG_PIXELS = 4;

/**
 * Return colours and their breaks: round numbers that span most estimates, or fixed ones around 50% for a two-party
 * vote.
 */
function buildColourScale(rows, subject) {
  if (subject.kind === "election" && subject.answers.length === 1)
    return { breaks: VOTE_BREAKS, colours: DIVERGING_COLOURS };
  const [low, high] = [0.02, 0.98].map((share) => computeQuantile(getColumn(rows, "estimate"), share));
  const minStep = Math.max((high - low) / (SEQUENTIAL_COLOURS.length - 1), 10 ** -(subject.digits ?? 3));
  const unit = 10 ** Math.floor(Math.log10(minStep));
  const step = unit * [1, 2, 3, 4, 5, 6, 8, 10].find((multiplier) => multiplier * unit >= minStep);
  const first = Math.round((low + high) / 2 / step - (SEQUENTIAL_COLOURS.length - 2) / 2);
  const start = subject.isShare
    ? Math.max(1, Math.min(first, Math.ceil(1 / step) - SEQUENTIAL_COLOURS.length + 1))
    : first;
  return {
    breaks: SEQUENTIAL_COLOURS.slice(1).map((_, i) => Number(((start + i) * step).toPrecision(12))),
    colours: SEQUENTIAL_COLOURS,
  };
}

function createLegend({ breaks, colours }, subject) {
  const swatchWidth = 46;
  const format = (value) => getFormatter(subject)(value).replace(".0%", "%");
  const size = { width: swatchWidth * colours.length, height: 32 };
  return createSvgElement(
    "svg",
    { ...size, class: "legend", viewBox: `0 0 ${size.width} 32`, role: "img", "aria-label": "The map's colours" },
    colours.map((fill, i) => createSvgElement("rect", { x: i * swatchWidth, width: swatchWidth, height: 12, fill })),
    breaks.map((step, i) =>
      createSvgElement(
        "text",
        { x: (i + 1) * swatchWidth, y: 27, "text-anchor": "middle", "font-size": 12 },
        format(step),
      ),
    ),
  );
}

/** Return the viewport, `[centreX, centreY, width]`, that contains the bounding `boxes`. */
function fitViewport(boxes) {
  const [[left], [top], [, right], [, bottom]] = [0, 1, 2, 3].map((side) => computeExtent(getColumn(boxes, side)));
  return [(left + right) / 2, (top + bottom) / 2, 1.04 * Math.max(right - left, (bottom - top) / MAP_HEIGHT_RATIO)].map(
    Math.round,
  );
}

/**
 * Return the zoom buttons, and bind dragging, touchpad pinch and the arrow keys. `onSelect` receives a click's target.
 */
function createZoomControls(container, svg, initialViewport, onSelect) {
  const savedViewport = getUrlParameter("zoom")?.split(",").map(Number);
  let viewport =
    savedViewport?.length === 3 && savedViewport.every(Number.isFinite) && savedViewport[2] > 0
      ? savedViewport
      : initialViewport;
  const setViewport = ([x, y, width]) => {
    viewport = [x, y, Math.min(Math.max(width, initialViewport[2] / MAX_ZOOM), initialViewport[2])].map(Math.round);
    svg.setAttribute(
      "viewBox",
      [x - viewport[2] / 2, y - (MAP_HEIGHT_RATIO * viewport[2]) / 2, viewport[2], MAP_HEIGHT_RATIO * viewport[2]].join(
        " ",
      ),
    );
    container.classList.toggle("zoomed", viewport[2] < initialViewport[2]);
  };
  const commitViewport = (nextViewport) => {
    setViewport(nextViewport);
    replaceUrlParameters({ zoom: nextViewport === initialViewport ? null : viewport.join(",") });
  };
  const zoomBy = (factor, [x, y] = viewport) =>
    commitViewport([x + (viewport[0] - x) * factor, y + (viewport[1] - y) * factor, viewport[2] * factor]);
  const getMapPoint = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    return [x, y];
  };
  let drag = null;
  svg.onpointerdown = (event) =>
    (drag = { point: getMapPoint(event), x: event.clientX, y: event.clientY, hasMoved: false });
  svg.onpointermove = (event) => {
    if (!drag || !event.buttons) return;
    drag.hasMoved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) > MIN_DRAG_PIXELS;
    if (!drag.hasMoved) return;
    const [x, y] = getMapPoint(event);
    setViewport([viewport[0] + drag.point[0] - x, viewport[1] + drag.point[1] - y, viewport[2]]);
  };
  svg.onpointerup = () => drag?.hasMoved && commitViewport(viewport);
  svg.onclick = (event) => drag?.hasMoved || onSelect(event.target);
  svg.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoomBy(Math.exp(Math.sign(event.deltaY) / 5), getMapPoint(event));
  };
  svg.onkeydown = (event) => {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    commitViewport([viewport[0] + (step[0] * viewport[2]) / 8, viewport[1] + (step[1] * viewport[2]) / 8, viewport[2]]);
  };
  setViewport(viewport);
  const createButton = (text, name, onclick) => createElement("button", { "aria-label": name, onclick }, text);
  return createElement(
    "div",
    { class: "zoom" },
    createButton("+", "Zoom in", () => zoomBy(0.5)),
    createButton("−", "Zoom out", () => zoomBy(2)),
    createButton("Reset", "Reset the zoom", () => commitViewport(initialViewport)),
  );
}

/** Return a card with a choropleth of `rows`, or null if none has a shape. */
function createMapCard(rows, { subject, geography }) {
  const { outlines } = geography;
  if (!outlines) return null;
  outlines.indexById ??= new Map(outlines.ids.map((id, i) => [id, i]));
  outlines.nodes ??= outlines.paths.map((d) => createSvgElement("path", { d, "vector-effect": "non-scaling-stroke" }));
  const mappedRows = rows.filter((row) => outlines.indexById.has(row.id));
  if (!mappedRows.length) return null;
  const scale = buildColourScale(mappedRows, subject);
  const paths = mappedRows.map((row) => {
    const fill = scale.colours[scale.breaks.filter((step) => row.estimate >= step).length];
    return Object.assign(populateElement(outlines.nodes[outlines.indexById.get(row.id)], { fill }, []), { row });
  });
  const hoverLabel = createElement("p", { class: "readout" });
  const onpointerover = ({ target: { row } }) =>
    (hoverLabel.textContent = row ? `${row.name}: ${formatWithInterval(row, getFormatter(subject))}` : "");
  const style = {
    stroke: "#33404d",
    "stroke-opacity": 0.55,
    "stroke-width": mappedRows.length > 1000 ? 0.35 : 0.6,
    "fill-rule": "evenodd",
  };
  const svg = createSvgElement(
    "svg",
    {
      ...style,
      tabindex: 0,
      role: "img",
      "aria-label": "Map of the estimates. The table of areas has the same figures.",
      onpointerover,
    },
    paths,
  );
  const container = createElement("div", { class: "map" }, svg);
  const initialViewport = fitViewport(mappedRows.map((row) => outlines.boxes[outlines.indexById.get(row.id)]));
  container.prepend(
    createZoomControls(
      container,
      svg,
      initialViewport,
      ({ row }) => row && navigateTo({ view: "area", geography: geography.name, area: row.id }),
    ),
  );
  const unmappedCount = rows.length - mappedRows.length;
  const cardOptions = {
    id: "map",
    title: geography.label,
    explanation: unmappedCount ? `Not drawn, for want of a shape: ${formatCount(unmappedCount, "area")}.` : null,
    isWide: true,
  };
  const saveMap = () =>
    saveFigure(cardOptions, [
      populateElement(
        svg.cloneNode(true),
        { width: FIGURE_WIDTH, height: Math.round(MAP_HEIGHT_RATIO * FIGURE_WIDTH) },
        [],
      ),
      createLegend(scale, subject),
    ]);
  const hint = createElement(
    "p",
    { class: "note screen-only" },
    "Choose an area for its own page. Drag to move the map.",
  );
  return createCard(
    { ...cardOptions, download: { format: "SVG", save: saveMap } },
    hint,
    container,
    createElement("div", { class: "map-foot" }, createLegend(scale, subject), hoverLabel),
  );
}
