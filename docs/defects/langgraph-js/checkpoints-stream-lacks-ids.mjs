// Under durability "exit", the checkpoints stream never gives the id of the checkpoint that is stored.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => ({ log: ["a"] }))
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });

let last;
for await (last of await graph.stream({}, { ...thread, streamMode: "checkpoints", durability: "exit" }));
const stored = await graph.getState(thread);
assert.equal(last.config.configurable.checkpoint_id, stored.config.configurable.checkpoint_id);
