"""Counts, travel times, origin-destination tables and the audit, as functions of a store.

totals.py keeps the totals up to date. counts.py, turns.py, volumes.py, travel_times.py, routes.py and od.py each answer
a `Question` from them, through books.py, and never read a single sighting.
"""
