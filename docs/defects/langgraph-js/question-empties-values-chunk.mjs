// The chunk of the values stream that reports a question holds none of the state.
import assert from "node:assert/strict";
import { Annotation, interrupt, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const graph = new StateGraph(Annotation.Root({ draft: Annotation() }))
  .addNode("review", () => void interrupt("send it?"))
  .addEdge(START, "review")
  .compile({ checkpointer: new MemorySaver() });

let latest;
const config = { configurable: { thread_id: "1" }, streamMode: "values" };
for await (const chunk of await graph.stream({ draft: "hello" }, config)) latest = chunk;
assert.equal(latest.draft, "hello");
