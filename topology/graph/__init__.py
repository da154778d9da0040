"""The camera graph: gates, routes, their travel times, and the cameras' clocks."""
