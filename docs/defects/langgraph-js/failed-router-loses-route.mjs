// After a router has failed, the resume takes its task for finished, and the run ends early.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
let tries = 0;
const graph = new StateGraph(State)
  .addNode("a", () => ({ log: ["a"] }))
  .addNode("b", () => ({ log: ["b"] }))
  .addEdge(START, "a")
  .addConditionalEdges("a", () => {
    if (++tries === 1) throw new Error("once");
    return "b";
  })
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread).catch(() => {});
assert.deepEqual((await graph.invoke(null, thread)).log, ["a", "b"]);
