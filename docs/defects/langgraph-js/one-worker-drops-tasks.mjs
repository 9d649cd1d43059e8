// With maxConcurrency 1, only the first task of a step runs, and the call returns as if all were well.
import assert from "node:assert/strict";
import { Annotation, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const ran = [];
const graph = new StateGraph(State)
  .addNode("a", () => void ran.push("a"))
  .addNode("b", () => void ran.push("b"))
  .addEdge(START, "a")
  .addEdge(START, "b")
  .compile();

await graph.invoke({}, { maxConcurrency: 1 });
assert.deepEqual(ran, ["a", "b"]);
