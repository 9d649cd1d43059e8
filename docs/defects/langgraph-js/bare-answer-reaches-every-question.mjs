// With two questions pending, an answer without an id is not refused: it is given to both.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
const answers = [];
const graph = new StateGraph(State)
  .addNode("a", () => void answers.push(interrupt("send the mail?")))
  .addNode("b", () => void answers.push(interrupt("delete the files?")))
  .addEdge(START, "a")
  .addEdge(START, "b")
  .compile({ checkpointer: new MemorySaver() });

await graph.invoke({}, thread);
await graph.invoke(new Command({ resume: "yes" }), thread).catch(() => {});
assert.notDeepEqual(answers, ["yes", "yes"]);
