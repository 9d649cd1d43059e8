// A node that has its answer and then pauses at a subgraph's breakpoint asks again on resume.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const child = new StateGraph(State)
  .addNode("inner", () => ({ log: ["inner"] }))
  .addEdge(START, "inner")
  .compile({ interruptBefore: ["inner"] });
const graph = new StateGraph(State)
  .addNode("a", (state) => interrupt("ok?") && child.invoke(state))
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });

const [{ id }] = (await graph.invoke({}, thread)).__interrupt__;
await graph.invoke(new Command({ resume: { [id]: "yes" } }), thread);
assert.deepEqual(await graph.invoke(null, thread), { log: ["inner"] });
