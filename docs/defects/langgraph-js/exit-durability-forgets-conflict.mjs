// Under durability "exit", a step that failed on conflicting writes is stored as done, without its writes.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const thread = { configurable: { thread_id: "1" } };
async function resumeAfterConflict(durability) {
  const graph = new StateGraph(Annotation.Root({ winner: Annotation() }))
    .addNode("a", () => ({ winner: "a" }))
    .addNode("b", () => ({ winner: "b" }))
    .addEdge(START, "a")
    .addEdge(START, "b")
    .compile({ checkpointer: new MemorySaver() });
  await graph.invoke({}, { ...thread, durability }).catch(() => {});
  return graph.invoke(null, { ...thread, durability }).catch((error) => error.name);
}

assert.equal(await resumeAfterConflict("exit"), await resumeAfterConflict("sync"));
