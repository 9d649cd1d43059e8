"""Puts an engine under control: generation, schedulers, faults, targets and shrinking."""
