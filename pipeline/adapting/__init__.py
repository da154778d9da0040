"""`crosscam adapt`: teaches the descriptor a site, from what a run found there."""
