"""Running totals of the stored sightings and links, from which every answer is read.

updating.py takes what is new in the store. passes.py and journeys.py turn it into the tables of table.py, and levels.py
stores those. reading.py reads them back for any intervals. catalogue.py says how far they go, and names their numbers.
"""
