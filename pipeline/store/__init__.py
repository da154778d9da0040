"""The store: SQLite in a run's folder, or PostgreSQL."""
