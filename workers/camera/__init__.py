"""The camera worker: from frames, through tracks, to one sighting per vehicle."""
