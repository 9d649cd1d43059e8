"""The reference engine behind the stdio protocol, as a model adapter and as the protocol's own test.

pregelsim certify "exec:python -m pregelsim.simulator.targets.served_reference"
"""
