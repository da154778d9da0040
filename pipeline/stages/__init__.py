"""One stage of the camera worker on its own, as `detect`, `embed` and `track` print it."""
