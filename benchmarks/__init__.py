"""Measurements from outside, beside the peers. Each module is one area, with a `measure`."""
