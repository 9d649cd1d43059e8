"""Searches the orders and faults of a user's own graph, and judges what they lead to.

Each run is compared with the plain run that gave the same answers. Most runs keep only how they ended.
One that looks wrong is made again under watch, to find where it went wrong and whose fault that is.
"""
