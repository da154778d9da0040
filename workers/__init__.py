"""The camera worker and the matcher worker, the networks, and the engines that run them."""
