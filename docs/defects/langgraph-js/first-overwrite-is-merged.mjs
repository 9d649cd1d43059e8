// An Overwrite wins its step, unless it is the first write ever to a reducer that has no default.
import assert from "node:assert/strict";
import { Annotation, Overwrite, START, StateGraph } from "@langchain/langgraph";

const graph = new StateGraph(Annotation.Root({ total: Annotation({ reducer: (a, b) => a + b }) }))
  .addNode("a", () => ({ total: new Overwrite(10) }))
  .addNode("b", () => ({ total: 1 }))
  .addEdge(START, "a")
  .addEdge(START, "b")
  .compile();

assert.deepEqual(await graph.invoke({}), await graph.invoke({ total: 0 }));
