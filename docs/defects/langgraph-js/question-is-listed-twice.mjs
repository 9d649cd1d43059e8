// The question of a task that is called inside a subgraph is reported twice.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph, interrupt, task } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const ask = task("ask", async () => interrupt("ok?"));
const child = new StateGraph(State)
  .addNode("inner", async () => ({ log: [await ask()] }))
  .addEdge(START, "inner")
  .compile();
const graph = new StateGraph(State)
  .addNode("a", child)
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });

const { __interrupt__: pending } = await graph.invoke({}, thread);
assert.deepEqual(pending.map(({ value }) => value), ["ok?"]);
