"""Spreads cameras over processes, so that tracking is not held to one Python core, and over GPUs."""
