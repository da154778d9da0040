"""Sightings and journeys as values, the camera graph, and the mathematics that links one sighting to the next."""
