// The updates stream reports a node that failed, if it had been given an answer first.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const fail = () => Promise.reject(new Error(interrupt("ok?")));
const graph = new StateGraph(State)
  .addNode("a", fail, { errorHandler: () => ({ log: ["handled"] }) })
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread);
const reported = [];
const stream = await graph.stream(new Command({ resume: "yes" }), { ...thread, streamMode: "updates" });
for await (const chunk of stream) reported.push(...Object.keys(chunk));
assert.deepEqual(reported, ["__error_handler__a"]);
