// An error handler that has finished runs again when its sibling is resumed.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
let refunds = 0;
const fail = () => Promise.reject(new Error("always"));
const graph = new StateGraph(State)
  .addNode("pay", fail, { errorHandler: () => ({ log: [`refund ${++refunds}`] }) })
  .addNode("ask", () => ({ log: [interrupt("ok?")] }))
  .addEdge(START, "pay")
  .addEdge(START, "ask")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread);
await graph.invoke(new Command({ resume: "yes" }), thread);
assert.equal(refunds, 1);
