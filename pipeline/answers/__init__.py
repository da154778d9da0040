"""Counts, travel times and origin-destination tables, as functions of a store.

counts.py, turns.py, volumes.py, travel_times.py, routes.py and od.py each answer a `Question`. They read
pipeline/totals through reader.py, and never a single sighting.
"""
