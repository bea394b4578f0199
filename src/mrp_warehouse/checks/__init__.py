"""The quality gate's Python checks: Great Expectations suites on the inputs, and design checks."""
