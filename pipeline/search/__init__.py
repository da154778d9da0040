"""Finds one vehicle among the stored sightings, from one of them or from a picture."""
