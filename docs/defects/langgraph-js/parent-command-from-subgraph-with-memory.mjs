// A Command to the parent is dropped when the subgraph was compiled with `checkpointer: true`.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
async function run(checkpointer) {
  const child = new StateGraph(State)
    .addNode("inner", () => new Command({ graph: Command.PARENT, goto: "b" }))
    .addEdge(START, "inner")
    .compile({ checkpointer });
  const graph = new StateGraph(State)
    .addNode("a", child, { ends: ["b"] })
    .addNode("b", () => ({ log: ["b"] }))
    .addEdge(START, "a")
    .compile({ checkpointer: new MemorySaver() });
  return graph.invoke({}, thread).catch((error) => error.name);
}

assert.deepEqual(await run(true), await run(undefined));
