// An answer is ignored when its Command also goes to the asking node, if a join had triggered that node.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => ({}))
  .addNode("b", () => ({}))
  .addNode("ask", () => ({ log: [interrupt("ok?")] }))
  .addEdge(START, "a")
  .addEdge(START, "b")
  .addEdge(["a", "b"], "ask")
  .compile({ checkpointer: new MemorySaver() });

const [{ id }] = (await graph.invoke({}, thread)).__interrupt__;
const { log } = await graph.invoke(new Command({ resume: { [id]: "yes" }, goto: "ask" }), thread);
assert.deepEqual(log, ["yes"]);
