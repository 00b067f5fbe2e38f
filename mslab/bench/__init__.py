"""Scores, baselines, comparisons, and the experiments of both papers."""
