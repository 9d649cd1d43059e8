// After a parallel step, an empty updateState that names no node is accepted, where Python refuses it.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => ({}))
  .addNode("b", () => ({}))
  .addEdge(START, "a")
  .addEdge(START, "b")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread);
await assert.rejects(graph.updateState(thread, {}));
