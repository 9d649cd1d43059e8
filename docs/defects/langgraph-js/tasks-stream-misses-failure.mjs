// With the updates stream on too, the tasks stream leaves out the end of a node that fails after an answer.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => {
    throw new Error(interrupt("ok?"));
  })
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread);
const reported = [];
try {
  const options = { ...thread, streamMode: ["updates", "tasks"] };
  for await (const [mode, chunk] of await graph.stream(new Command({ resume: "no" }), options)) {
    if (mode === "tasks") reported.push("input" in chunk ? "start" : "end");
  }
} catch (error) {
  if (error.message !== "no") throw error;
}
assert.deepEqual(reported, ["start", "end"]);
