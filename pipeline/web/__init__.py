"""The dashboard and the HTTP API under it."""
