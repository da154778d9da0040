"""From a window of sightings to links: candidates, their odds and paths, and the assignment."""
