"""A simulated town, filmed on the CPU. Distances are metres: x east or forward, y north or left, z up."""
