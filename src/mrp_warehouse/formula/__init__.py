"""Parse model formulas in lme4's notation into terms."""
