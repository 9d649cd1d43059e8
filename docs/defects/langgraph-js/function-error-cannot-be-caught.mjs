// A task's error fails the run, even though the node that called it catches it.
import assert from "node:assert/strict";
import { Annotation, START, StateGraph, task } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const fail = task("fail", async () => {
  throw new Error("always");
});
const graph = new StateGraph(State)
  .addNode("a", async () => ({ log: [await fail().catch(() => "caught")] }))
  .addEdge(START, "a")
  .compile();

assert.deepEqual(await graph.invoke({}).catch(String), { log: ["caught"] });
