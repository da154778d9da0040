"""Other people's detectors and re-identification networks, in the place of ours. They run on the CPU."""
