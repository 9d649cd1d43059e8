// After an answer without an id, a resume with nothing gives that answer to the next question too.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => ({ log: [interrupt("send the mail?"), interrupt("delete the files?")] }))
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread);
await graph.invoke(new Command({ resume: "yes" }), thread);
assert.deepEqual((await graph.invoke(null, thread)).log, []);
