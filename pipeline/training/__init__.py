"""Trains the networks from unlabelled footage, the simulator, and labelled crops. Needs the `train` extra."""
