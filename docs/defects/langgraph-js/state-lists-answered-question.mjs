// The state goes on listing the question of a node that has had its answer and finished.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => ({ log: [interrupt("a?")] }))
  .addNode("b", () => ({ log: [interrupt("b?")] }))
  .addEdge(START, "a")
  .addEdge(START, "b")
  .compile({ checkpointer: new MemorySaver() });

const { id } = (await graph.invoke({}, thread)).__interrupt__.find(({ value }) => value === "a?");
await graph.invoke(new Command({ resume: { [id]: "yes" } }), thread);
const { tasks } = await graph.getState(thread);
assert.deepEqual(tasks.flatMap(({ interrupts }) => interrupts.map(({ value }) => value)), ["b?"]);
