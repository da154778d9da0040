"""A run's folder, and the SQLite store in it."""
