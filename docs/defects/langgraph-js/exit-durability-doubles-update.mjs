// Under durability "exit", a Command's update is stored twice.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const graph = new StateGraph(State)
  .addNode("a", () => ({}))
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, { ...thread, durability: "exit" });
await graph.invoke(new Command({ update: { log: ["note"] } }), { ...thread, durability: "exit" });
assert.deepEqual((await graph.getState(thread)).values.log, ["note"]);
