"""The study file: its schema, its presets, and how it is loaded."""
