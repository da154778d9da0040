"""Engines run the networks. Only they and the sources look inside a frame."""
