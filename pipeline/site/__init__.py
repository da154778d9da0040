"""What the user says about a site, and the timeline of footage that follows from it."""
