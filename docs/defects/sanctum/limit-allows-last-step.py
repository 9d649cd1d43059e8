"""A run that needs exactly as many steps as its recursion limit returns, where LangGraph's raises."""

from sanctum import END, RecursionLimitError, Ritual

ritual = Ritual()
ritual.add_sigil("a", lambda state: {"done": True})
ritual.set_entry_point("a")
ritual.add_edge("a", END)

try:
    result = ritual.compile(recursion_limit=1).invoke({})
except RecursionLimitError:
    result = None
assert result is None, result
