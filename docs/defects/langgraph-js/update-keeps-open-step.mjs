// updateState keeps the writes of an open step's finished tasks, where Python's drops them.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => void interrupt("ok?"))
  .addNode("b", () => ({ log: ["b"] }))
  .addEdge(START, "a")
  .addEdge(START, "b")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread);
await graph.updateState(thread, {});
assert.deepEqual((await graph.getState(thread)).values.log, []);
