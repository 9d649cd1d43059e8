// A Command's goto to a deferred node runs nothing.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => ({ log: ["a"] }), { defer: true })
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread);
assert.deepEqual((await graph.invoke(new Command({ goto: "a" }), thread)).log, ["a", "a"]);
