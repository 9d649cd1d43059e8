// A node that wrote only an untracked value runs again when its sibling is resumed.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";
import { UntrackedValueChannel } from "@langchain/langgraph/channels";

const thread = { configurable: { thread_id: "1" } };
let runs = 0;
const graph = new StateGraph(Annotation.Root({ client: new UntrackedValueChannel() }))
  .addNode("a", () => ({ client: ++runs }))
  .addNode("b", () => void interrupt("ok?"))
  .addEdge(START, "a")
  .addEdge(START, "b")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread);
await graph.invoke(new Command({ resume: "yes" }), thread);
assert.equal(runs, 1);
