"""General utilities that know nothing of surveys or studies."""
