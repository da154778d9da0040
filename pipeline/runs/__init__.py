"""Runs from start to end: recordings, replays and the demo."""
