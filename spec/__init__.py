"""The vocabulary: programs, scenarios, traces, profiles and clauses."""
