// A node that a join and an edge triggered together runs twice if the call fails later and is resumed.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };

async function failAndResume(defer) {
  let failed = false;
  class FailsOnce extends MemorySaver {
    async putWrites(...given) {
      if (failed) return super.putWrites(...given);
      failed = true;
      throw new Error("the disk is full");
    }
  }
  const graph = new StateGraph(State)
    .addNode("a", () => ({ log: ["a"] }))
    .addNode("b", () => ({ log: ["b"] }), { defer })
    .addEdge(START, "a")
    .addEdge(["a"], "b")
    .addEdge("a", "b")
    .compile({ checkpointer: new FailsOnce() });
  await graph.invoke({}, thread).catch((error) => {
    if (error.message !== "the disk is full") throw error;
  });
  return (await graph.invoke(null, thread)).log;
}

const logs = { plain: await failAndResume(false), deferred: await failAndResume(true) };
assert.deepEqual(logs, { plain: ["a", "b"], deferred: ["a", "b"] });
