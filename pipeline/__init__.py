"""The wiring and the outside world: site file, command line, bus, store, simulator, training and evaluation."""
