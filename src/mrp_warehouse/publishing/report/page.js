// Renders the view that the URL names. The URL holds all of the page's state.
const VIEWS = {
  overview: { title: "Overview", render: renderOverview, isAvailable: true },
  opinion: { title: "Opinion", render: renderOpinion, isAvailable: questions.length },
  groups: { title: "Groups", render: renderGroups, isAvailable: getSubjectsWithGroups().length },
  trends: { title: "Trends", render: renderTrends, isAvailable: getQuestionsWithPeriods().length },
  elections: { title: "Elections", render: renderElections, isAvailable: elections.length },
  area: { title: "Your area", render: renderArea, isAvailable: true },
  validation: { title: "Validation", render: renderValidation, isAvailable: data.validation_scores.length },
  diagnostics: { title: "Diagnostics", render: renderDiagnostics, isAvailable: true },
};

function renderPage() {
  const available = Object.entries(VIEWS).filter(([, view]) => view.isAvailable);
  const [name, view] = available.find(([viewName]) => viewName === getUrlParameter("view")) ?? available[0];
  const main = document.querySelector("main");
  const focusedId = document.activeElement?.id;
  purgeCharts();
  document
    .querySelector("nav")
    .replaceChildren(
      ...available.map(([viewName, { title }]) =>
        createLink({ view: viewName }, title, { id: `tab-${viewName}`, "aria-current": viewName === name && "page" }),
      ),
    );
  document.getElementById("scope").replaceChildren(createPlaceMenu() ?? "");
  main.replaceChildren(...flattenTruthy(view.render()));
  drawCharts();
  const heading = Object.assign(main.querySelector("h2"), { tabIndex: -1 });
  document.title = `${heading.textContent} | ${studyTitle}${build.is_simulated ? " (simulated)" : ""}`;
  if (focusedId !== undefined) (document.getElementById(focusedId) ?? heading).focus({ preventScroll: true });
}

document.querySelector("h1").textContent = studyTitle;
addEventListener("popstate", renderPage);
renderPage();
