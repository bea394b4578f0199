"""Score forecasts of every election that the real data allow. See __main__.py."""
