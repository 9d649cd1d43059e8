// While a sibling waits, getState leaves out what a finished task wrote to an AnyValue.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";
import { AnyValue } from "@langchain/langgraph/channels";

const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(Annotation.Root({ note: new AnyValue() }))
  .addNode("a", () => void interrupt("ok?"))
  .addNode("b", () => ({ note: "from b" }))
  .addEdge(START, "a")
  .addEdge(START, "b")
  .compile({ checkpointer: new MemorySaver() });

const returned = await graph.invoke({}, thread);
assert.equal((await graph.getState(thread)).values.note, returned.note);
