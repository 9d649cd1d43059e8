// An untracked value is stored when a Send carries it.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, Send, StateGraph, interrupt } from "@langchain/langgraph";
import { UntrackedValueChannel } from "@langchain/langgraph/channels";

const thread = { configurable: { thread_id: "1" } };
const seen = [];
const graph = new StateGraph(Annotation.Root({ secret: new UntrackedValueChannel() }))
  .addNode("a", () => ({ secret: "key" }))
  .addNode("b", ({ secret }) => void [seen.push(secret), interrupt("ok?")])
  .addEdge(START, "a")
  .addConditionalEdges("a", (state) => new Send("b", state))
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread);
await graph.invoke(null, thread);
assert.deepEqual(seen, ["key", undefined]);
