// The state shows no question and nothing left to run while an error handler waits for an answer.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const fail = () => Promise.reject(new Error("always"));
const graph = new StateGraph(State)
  .addNode("a", fail, { errorHandler: () => ({ log: [interrupt("try another way?")] }) })
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });

const { __interrupt__: reported } = await graph.invoke({}, thread);
const { tasks } = await graph.getState(thread);
assert.deepEqual(tasks.flatMap(({ interrupts }) => interrupts), reported);
