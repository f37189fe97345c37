"""Scoring results against labels, reports, and timing."""
