"""Validate estimates by split samples, cross-validation, outside results and predictive checks."""
