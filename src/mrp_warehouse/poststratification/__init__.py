"""Apply fitted models to population counts, for every draw, in bounded memory."""
