// Under durability "exit", a subgraph that has finished asks its question again if its node then pauses.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const child = new StateGraph(State)
  .addNode("inner", () => ({ log: [interrupt("inner?")] }))
  .addEdge(START, "inner")
  .compile();
const graph = new StateGraph(State)
  .addNode("a", async (state) => void [await child.invoke(state), interrupt("outer?")])
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });
const ask = async (input) => (await graph.invoke(input, { ...thread, durability: "exit" })).__interrupt__[0];

await ask(new Command({ resume: { [(await ask({})).id]: "yes" } }));
assert.equal((await ask(null)).value, "outer?");
