"""Check that the layout of a study's files never changes its estimates."""
