// Every selection is stored in the URL's hash, so that Back, a reload and a shared link show the same view.
const getUrlParameter = (key) => new URLSearchParams(location.hash.slice(1)).get(key);

/** Return the current hash with `changes` applied. A falsy value removes its parameter. */
function buildUrlHash(changes) {
  const parameters = new URLSearchParams(location.hash.slice(1));
  if ("place" in changes || "geography" in changes) parameters.delete("zoom");
  for (const [key, value] of Object.entries(changes)) {
    if (value) parameters.set(key, value);
    else parameters.delete(key);
  }
  return `#${parameters}`;
}

/** Update the URL without rendering or adding a history entry, as for typing or zooming. */
function replaceUrlParameters(changes) {
  history.replaceState(null, "", buildUrlHash(changes));
}

/** Add a history entry with `changes` to the URL parameters, and render the page. */
function navigateTo(changes) {
  if (changes.view) scrollTo(0, 0);
  history.pushState(null, "", buildUrlHash(changes));
  renderPage();
}

/** Return a link that applies `changes` to the URL parameters. */
function createLink(changes, text, attributes = {}) {
  const onclick = (event) => {
    event.currentTarget.href = buildUrlHash(changes);
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigateTo(changes);
  };
  return createElement("a", { href: buildUrlHash(changes), onclick, ...attributes }, text);
}
