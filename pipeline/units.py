"""Lengths of time, in seconds."""

HOUR_S = 3600
DAY_S = 24 * HOUR_S
