"""Resolve a study against its inputs: the columns to read and the models to fit."""
