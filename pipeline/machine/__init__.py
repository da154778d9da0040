"""`crosscam doctor` and `crosscam bench`: what this machine has, and how many cameras it holds."""
