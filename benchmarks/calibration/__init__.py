"""Measure the coverage of every published interval, on simulated populations with flawed polls."""
