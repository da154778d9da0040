"""The routes of the HTTP API. Their docstrings and models are its documentation."""
