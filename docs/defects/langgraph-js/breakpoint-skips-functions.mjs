// In a node that has `interruptAfter`, a call to a task gives undefined and never runs.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph, task } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const work = task("work", async () => "done");
const graph = new StateGraph(State)
  .addNode("a", async () => ({ log: [await work()] }))
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver(), interruptAfter: ["a"] });

await graph.invoke({}, thread);
assert.deepEqual((await graph.invoke(null, thread)).log, ["done"]);
