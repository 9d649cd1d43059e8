// A Command with an update and no answer abandons the open step, so its finished tasks run again.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
let sent = 0;
const graph = new StateGraph(State)
  .addNode("a", () => ({ log: [`mail ${++sent}`] }))
  .addNode("b", () => ({ log: [interrupt("ok?")] }))
  .addEdge(START, "a")
  .addEdge(START, "b")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread);
await graph.invoke(new Command({ update: { log: ["note"] } }), thread);
assert.equal(sent, 1);
