// A node that a join and an edge trigger together uses up only one, so the finished run still lists it.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => ({ log: ["a"] }))
  .addNode("b", () => ({ log: ["b"] }))
  .addNode("c", () => ({ log: ["c"] }))
  .addEdge(START, "a")
  .addEdge(START, "b")
  .addEdge(["a", "b"], "c")
  .addEdge("b", "c")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread);
const { next } = await graph.getState(thread);
const { log } = await graph.invoke(null, thread);
assert.deepEqual({ next, log }, { next: [], log: ["a", "b", "c"] });
