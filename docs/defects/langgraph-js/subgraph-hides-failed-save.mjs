// When a subgraph pauses or sends a Command to its parent, the failure of its save is not raised.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
class Failing extends MemorySaver {
  async put(config, ...rest) {
    if (config.configurable.checkpoint_ns) throw new Error("disk full");
    return super.put(config, ...rest);
  }
}
const child = new StateGraph(State)
  .addNode("ask", () => ({ log: [interrupt("ok?")] }))
  .addEdge(START, "ask")
  .compile();
const graph = new StateGraph(State)
  .addNode("a", child)
  .addEdge(START, "a")
  .compile({ checkpointer: new Failing() });

assert.equal(await graph.invoke({}, thread).catch((error) => error.message), "disk full");
