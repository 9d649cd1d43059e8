// A drain stops a subgraph with `checkpointer: false` if that runs a subgraph of its own, and its work is done again.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, RunControl, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ x: Annotation() });
const thread = { configurable: { thread_id: "1" } };
const control = new RunControl();
let charges = 0;

function charge() {
  charges++;
  control.requestDrain();
}

const inner = new StateGraph(State)
  .addNode("mail", () => {})
  .addEdge(START, "mail")
  .compile();
const unsaved = new StateGraph(State)
  .addNode("charge", charge)
  .addNode("notify", (state, config) => inner.invoke(state, config))
  .addEdge(START, "charge")
  .addEdge("charge", "notify")
  .compile({ checkpointer: false });
const graph = new StateGraph(State)
  .addNode("order", (state, config) => unsaved.invoke(state, config))
  .addEdge(START, "order")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, { ...thread, control }).catch(() => {});
await graph.invoke(null, thread);
assert.equal(charges, 1);
