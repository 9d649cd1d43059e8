"""A step's writes merge in the order in which the nodes were added, not in that of their names."""

import operator

from sanctum import END, AetherSchema, Conduit, Ritual

ritual = Ritual(AetherSchema({"log": Conduit(operator.add)}))
for name in ("b", "a"):
    ritual.add_sigil(name, lambda state, name=name: {"log": [name]})
    ritual.set_entry_point(name)
    ritual.add_edge(name, END)

result = ritual.compile().invoke({})
assert result == {"log": ["a", "b"]}, result
