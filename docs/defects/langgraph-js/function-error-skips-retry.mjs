// A task's error fails the run, even though the node that called it has a retry policy.
import assert from "node:assert/strict";
import { Annotation, START, StateGraph, task } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
let calls = 0;
const flaky = task("flaky", async () => {
  if (++calls === 1) throw new Error("once");
  return "done";
});
const retryPolicy = { maxAttempts: 2, initialInterval: 1, jitter: false, logWarning: false };
const graph = new StateGraph(State)
  .addNode("a", async () => ({ log: [await flaky()] }), { retryPolicy })
  .addEdge(START, "a")
  .compile();

assert.deepEqual(await graph.invoke({}).catch(String), { log: ["done"] });
