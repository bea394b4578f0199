// Respondent counts, convergence diagnostics, and the results of the data quality checks.
const OUTCOME_LABELS = {
  used: "Used",
  not_asked: "Were in a survey that didn't ask the question",
  no_answer: "Gave no answer, or weren't asked",
  other_answer: "Gave an answer that the study leaves out",
  outside_universe: "Aren't among those whom the study picks, such as voters",
  outside_geography: "Live outside these areas",
  missing_place: "Couldn't be placed",
  missing_variable: "Lack a value for",
  missing_weight: "Have no weight",
  zero_weight: "Have a weight of zero",
};
const MAX_R_HAT = 1.05;

function getFitVerdict(fit) {
  if (fit.method === "approximation") return "Sound: the fast fit passed its checks";
  const hasConverged = fit.max_r_hat <= MAX_R_HAT && !fit.divergences;
  return hasConverged ? "Sound: the exact sampler converged" : "Usable, with care: the sampler had some trouble";
}

function createRespondentsCard(fit) {
  const counts = filterRows(data.respondent_counts, { fit_id: fit.fit_id });
  const total = computeSum(getColumn(counts, "respondents"));
  const rows = counts
    .map(({ survey, outcome, respondents }) => {
      const [reason, ...variable] = outcome.split(": ");
      return {
        survey,
        respondents,
        share: respondents / total,
        reason: [OUTCOME_LABELS[reason] ?? humanizeName(reason), ...variable].join(" "),
      };
    })
    .sort((a, b) => (b.reason === "Used") - (a.reason === "Used") || b.respondents - a.respondents);
  const usedCount = computeSum(getColumn(filterRows(counts, { outcome: "used" }), "respondents"));
  const explanation = `${formatInteger(usedCount)} of ${formatCount(total, "respondent")} were used, and ${formatInteger(total - usedCount)} left out. Each is counted once, under the first reason that applies.`;
  return createTableCard(
    { id: "respondents", title: `Who was used: ${fit.name}, ${fit.areas}`, explanation, isWide: true },
    [
      getDistinct(rows, "survey").length > 1 && { heading: "Survey", key: "survey" },
      { heading: "Who", key: "reason" },
      { heading: "Respondents", key: "respondents", format: formatInteger },
      { heading: "Share", key: "share", format: formatPercent },
    ],
    rows,
  );
}

function renderDiagnostics() {
  const menus = new Menus();
  const fits = data.fits.map((fit) => ({
    ...fit,
    name: filterRows(data.questions, { name: fit.question })[0]?.label ?? fit.question,
    areas: getLabel("geography", fit.geography),
    verdict: getFitVerdict(fit),
  }));
  const fit = menus.addMenu(
    "fit",
    "Fit",
    fits,
    (fit) => `${fit.name}, ${fit.areas}`,
    (fit) => fit.fit_id,
  );
  const getResultLabel = (row) => {
    if (row.status !== "warn") return "Passed";
    return row.severity === "info" ? "Noted" : "Warning";
  };
  const checks = data.data_quality
    .map((row) => ({
      ...row,
      status: getResultLabel(row),
      description: row.description || `${humanizeName(row.check_name)}.`,
      failing_rows: row.failing_rows || null,
    }))
    .sort((a, b) => (b.status === "Warning") - (a.status === "Warning"));
  const warningCount = filterRows(checks, { status: "Warning" }).length;
  const passCount = filterRows(checks, { status: "Passed" }).length;
  const methods = data.methods.filter(
    (row) => row.kind === "election" || (row.question === fit?.question && row.geography === fit?.geography),
  );
  const validFitCount = fits.filter((fit) => fit.verdict.startsWith("Sound")).length;
  return [
    menus.node,
    createHeading(
      "How the estimates were made",
      `${formatInteger(validFitCount)} of ${formatCount(fits.length, "fit")} are sound. ${formatCount(checks.length - warningCount, "check")} of the data passed, and ${formatInteger(warningCount)} gave a warning.`,
      getSelectedPlace().by !== "all" && " This page is for all areas.",
    ),
    createCardGrid(
      fit && createRespondentsCard(fit),
      methods.length > 0 &&
        createCard(
          { id: "methods", title: "Methods", isWide: true },
          methods.map((row) =>
            createElement(
              "details",
              { open: row.kind !== "election" && "open" },
              createElement(
                "summary",
                {},
                `${row.kind === "election" ? getLabel("election", row.question) : fit.name}, ${getLabel("geography", row.geography)}`,
              ),
              createElement("p", {}, row.paragraph),
            ),
          ),
        ),
      createTableCard(
        {
          id: "fits",
          title: "Fits",
          explanation: "A verdict is on the computation. It can't tell whether the survey or the model is biased.",
          isWide: true,
          maxRows: 12,
        },
        [
          { heading: "Question", key: "name" },
          { heading: "Areas", key: "areas" },
          { heading: "Verdict", key: "verdict" },
          ...[
            ["Respondents", "respondents", formatInteger],
            ["After weighting, worth", "effective_respondents", formatInteger],
            ["Approximation error", "approximation_error", createFixedFormatter(3)],
            ["R-hat", "max_r_hat", createFixedFormatter(3)],
          ].map(([heading, key, format]) => ({ heading, key, format, isMinor: true })),
        ],
        fits,
      ),
      createTableCard(
        { id: "quality", title: "Checks of the data", isWide: true, maxRows: Math.max(12, checks.length - passCount) },
        [
          { heading: "Result", key: "status" },
          { heading: "What it checks", key: "description" },
          { heading: "Rows", key: "failing_rows", format: formatInteger },
          { heading: "Found", key: "observed", format: createFixedFormatter(3), isMinor: true },
          { heading: "Name", key: "check_name", isMinor: true },
        ],
        checks,
      ),
    ),
  ];
}
