// The state leaves out the question of a task that a Command's goto added to an open step.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => ({ log: [interrupt("first"), interrupt("second")] }), { ends: ["b"] })
  .addNode("b", () => ({ log: [interrupt("other")] }))
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });

const [{ id }] = (await graph.invoke({}, thread)).__interrupt__;
const { __interrupt__ } = await graph.invoke(new Command({ resume: { [id]: "yes" }, goto: "b" }), thread);
const stored = (await graph.getState(thread)).tasks.flatMap((each) => each.interrupts);
const texts = (questions) => questions.map((each) => each.value).sort();
assert.deepEqual(texts(stored), texts(__interrupt__));
