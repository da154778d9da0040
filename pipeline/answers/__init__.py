"""Counts, travel times, origin-destination tables and the audit, as functions of a store.

sightings, links -> passes.py, chains.py -> tallies -> shelves.py       kept up by totals.py
shelves.py -> counts.py, turns.py, travel_times.py, routes.py, od.py    each answers a Question
"""
