// A node that was stopped because its sibling failed is not run again: the resume runs its error handler.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Annotation, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
let tries = 0;
const graph = new StateGraph(State)
  .addNode("flaky", async () => {
    await sleep(5);
    if (++tries === 1) throw new Error("once");
  })
  .addNode("slow", () => sleep(50, { log: ["done"] }), { errorHandler: () => ({ log: ["handled"] }) })
  .addEdge(START, "flaky")
  .addEdge(START, "slow")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread).catch(() => {});
assert.deepEqual((await graph.invoke(null, thread)).log, ["done"]);
