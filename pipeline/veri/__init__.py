"""The VeRi-776 data set: its folder, both papers' methods on it, ours beside them, and its replay."""
