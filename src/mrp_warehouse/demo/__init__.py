"""A simulated country whose true values are known, written as the files that users download."""
