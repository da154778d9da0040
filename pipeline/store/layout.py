"""What a run's folder holds."""

STORE_FILE = "crosscam.sqlite"
LOCK_FILE = ".lock"
ANNOTATED_FOLDER = "annotated"
DRAWING_FILE = "graph.svg"
ADAPTED_FOLDER = "adapted"
