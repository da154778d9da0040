"""Watches live cameras: a thread for each, and a few examiners that all of them share."""
