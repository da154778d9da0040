"""How the graph and the looks are learned from the site's own traffic."""
