// getState leaves out the writes of a task that a Command's goto added to a step that is still open.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => void [interrupt("first?"), interrupt("second?")], { ends: ["b"] })
  .addNode("b", () => ({ log: ["b"] }))
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });

const [{ id }] = (await graph.invoke({}, thread)).__interrupt__;
const { log } = await graph.invoke(new Command({ resume: { [id]: "yes" }, goto: "b" }), thread);
assert.deepEqual((await graph.getState(thread)).values.log, log);
