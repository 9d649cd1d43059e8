// A deferred node runs beside the Sends that it should have waited for.
import assert from "node:assert/strict";
import { Annotation, Command, START, Send, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const graph = new StateGraph(State)
  .addNode("fan", () => new Command({ goto: [new Send("work", {})] }), { ends: ["work"] })
  .addNode("work", () => ({ log: ["work"] }))
  .addNode("gather", ({ log }) => ({ log: [`gathered ${log.length}`] }), { defer: true })
  .addEdge(START, "fan")
  .addEdge(START, "gather")
  .compile();

assert.deepEqual((await graph.invoke({})).log, ["work", "gathered 1"]);
