// A router does not see what its own node wrote to a Topic.
import assert from "node:assert/strict";
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { Topic } from "@langchain/langgraph/channels";

let seen;
const graph = new StateGraph(Annotation.Root({ news: new Topic() }))
  .addNode("a", () => ({ news: ["from a"] }))
  .addEdge(START, "a")
  .addConditionalEdges("a", ({ news }) => {
    seen = news;
    return END;
  })
  .compile();

await graph.invoke({});
assert.deepEqual(seen, ["from a"]);
