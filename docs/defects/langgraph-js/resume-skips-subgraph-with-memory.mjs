// When a resume starts a node afresh, its subgraph with `checkpointer: true` takes its last run for this one.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
let runs = 0;
const child = new StateGraph(State)
  .addNode("inner", () => void ++runs)
  .addEdge(START, "inner")
  .compile({ checkpointer: true });
const graph = new StateGraph(State)
  .addNode("a", () => ({}))
  .addNode("b", child)
  .addEdge(START, "a")
  .addEdge("a", "b")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread);
await graph.updateState(thread, {}, "a");
await graph.invoke(null, thread);
assert.equal(runs, 2);
