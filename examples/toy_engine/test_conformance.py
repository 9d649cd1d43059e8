from pregelsim.conformance import clause_tests

test_clause = clause_tests("toy_adapter.py:ToyEngine", tiers=["core"], runs=100)
