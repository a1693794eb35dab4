"""Benchmarks, correlations with intervals, rank conflicts and link prediction."""
