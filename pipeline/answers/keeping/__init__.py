"""How totals are made and stored. passes.py and chains.py turn sightings and links into tallies for shelves.py."""
