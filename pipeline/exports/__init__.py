"""`crosscam export`: tables.py makes the rows, and writing.py writes them in one of the formats."""
