// An answer that is sent twice, by id, also answers the node's next question.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => ({ log: [interrupt("send the mail?"), interrupt("delete the files?")] }))
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });

const [first] = (await graph.invoke({}, thread)).__interrupt__;
await graph.invoke(new Command({ resume: { [first.id]: "yes" } }), thread);
const { log } = await graph.invoke(new Command({ resume: { [first.id]: "yes" } }), thread);
assert.deepEqual(log, []);
