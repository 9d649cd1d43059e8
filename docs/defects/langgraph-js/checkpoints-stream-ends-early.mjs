// At the recursion limit or an `interruptAfter`, the checkpoints stream leaves out the last checkpoint.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => ({ log: ["a"] }))
  .addEdge(START, "a")
  .addEdge("a", "a")
  .compile({ checkpointer: new MemorySaver() });

let last;
const stream = await graph.stream({}, { ...thread, streamMode: "checkpoints", recursionLimit: 2 });
try {
  for await (last of stream);
} catch {}
assert.deepEqual(last.values, (await graph.getState(thread)).values);
