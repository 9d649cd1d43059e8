// Of two answers to one node that each carry an update, the first update is lost.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => void [interrupt("first?"), interrupt("second?")])
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread);
await graph.invoke(new Command({ resume: "yes", update: { log: ["one"] } }), thread);
const { log } = await graph.invoke(new Command({ resume: "yes", update: { log: ["two"] } }), thread);
assert.deepEqual(log, ["one", "two"]);
