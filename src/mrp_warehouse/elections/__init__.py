"""Combine turnout and preference into vote shares, add nonsampling error, and count seats."""
