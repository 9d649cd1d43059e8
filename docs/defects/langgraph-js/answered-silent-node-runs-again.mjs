// A node that had its answer and returned nothing runs again when its sibling is answered.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
let sent = 0;
const graph = new StateGraph(State)
  .addNode("a", () => void (interrupt("send the mail?") && ++sent))
  .addNode("b", () => ({ log: [interrupt("ok?")] }))
  .addEdge(START, "a")
  .addEdge(START, "b")
  .compile({ checkpointer: new MemorySaver() });

const { __interrupt__: pending } = await graph.invoke({}, thread);
for (const question of ["send the mail?", "ok?"]) {
  const { id } = pending.find(({ value }) => value === question);
  await graph.invoke(new Command({ resume: { [id]: "yes" } }), thread);
}
assert.equal(sent, 1);
