// After a cache hit, resuming the node that called the task raises an internal error.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt, task } from "@langchain/langgraph";
import { InMemoryCache } from "@langchain/langgraph-checkpoint";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const work = task({ name: "work", cachePolicy: {} }, async () => "done");
const ask = task("ask", async () => interrupt("ok?"));
const graph = new StateGraph(State)
  .addNode("a", async () => ({ log: await Promise.all([work(), ask()]) }))
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver(), cache: new InMemoryCache() });

await graph.invoke({}, { configurable: { thread_id: "fills the cache" } });
await graph.invoke({}, thread);
const result = await graph.invoke(new Command({ resume: "yes" }), thread).catch(String);
assert.deepEqual(result, { log: ["done", "yes"] });
