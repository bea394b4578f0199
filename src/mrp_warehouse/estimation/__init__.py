"""Fit models to the tables that SQL prepares, and compute tables of estimates from the fits."""
