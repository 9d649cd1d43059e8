"""Two writes in one step to a key without a reducer raise nothing, and one of them is lost."""

from sanctum import END, AetherSchema, Conduit, Ritual

ritual = Ritual(AetherSchema({"winner": Conduit()}))
for name in ("a", "b"):
    ritual.add_sigil(name, lambda state, name=name: {"winner": name})
    ritual.set_entry_point(name)
    ritual.add_edge(name, END)
rite = ritual.compile()

try:
    result = rite.invoke({})
except Exception:
    result = None
assert result is None, result
