// A node that is cancelled in its router, after a sibling has finished, keeps its update and loses its route.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const caller = new AbortController();
function route(_state, { signal }) {
  if (caller.signal.aborted) return "b";
  setTimeout(() => caller.abort(), 10);
  // It honours the signal, as `fetch` does.
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}
const graph = new StateGraph(State)
  .addNode("a", () => ({ log: ["a"] }))
  .addNode("b", () => ({ log: ["b"] }))
  .addNode("sibling", () => ({}))
  .addEdge(START, "a")
  .addEdge(START, "sibling")
  .addConditionalEdges("a", route, ["b"])
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, { ...thread, signal: caller.signal }).catch(() => {});
await new Promise((resolve) => setTimeout(resolve, 50));
assert.deepEqual((await graph.invoke(null, thread)).log, ["a", "b"]);
