// A node that returns just as its sibling fails keeps its update but loses its edges.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Annotation, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
async function run(ticks) {
  let tries = 0;
  const both = sleep(20);
  const graph = new StateGraph(State)
    .addNode("flaky", async () => {
      await both;
      if (++tries === 1) throw new Error("once");
    })
    .addNode("a", async () => {
      await both;
      for (let tick = 0; tick < ticks; tick += 1) await null;
      return { log: ["a"] };
    })
    .addNode("b", () => ({ log: ["b"] }))
    .addEdge(START, "flaky")
    .addEdge(START, "a")
    .addEdge("a", "b")
    .compile({ checkpointer: new MemorySaver() });
  await graph.invoke({}, thread).catch(() => {});
  return (await graph.invoke(null, thread)).log;
}

// The window is a few microtasks wide.
for (let ticks = 0; ticks < 40; ticks += 1) assert.deepEqual(await run(ticks), ["a", "b"]);
