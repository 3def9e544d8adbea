"""Tools for what was said and decided before."""
