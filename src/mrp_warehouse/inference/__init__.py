"""Multilevel regression. This package depends on neither dbt nor the study file."""
