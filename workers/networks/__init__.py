"""The networks, defined once, in torch. Running the shipped weights needs nothing from this package."""
