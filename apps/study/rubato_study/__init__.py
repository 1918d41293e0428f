"""Scaling studies of Rubato: from a plan, through a launcher, to a table and a page."""
