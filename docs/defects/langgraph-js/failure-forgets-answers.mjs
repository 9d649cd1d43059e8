// A node that fails while it reads its old answers loses the later ones, and asks for them again.
import assert from "node:assert/strict";
import { Annotation, Command, MemorySaver, START, StateGraph, interrupt } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
let failing = false;
const graph = new StateGraph(State)
  .addNode("a", () => {
    interrupt("first?");
    if (failing) throw new Error("once");
    interrupt("second?");
    interrupt("third?");
  })
  .addEdge(START, "a")
  .compile({ checkpointer: new MemorySaver() });
const ask = async (input) => (await graph.invoke(input, thread)).__interrupt__[0];
const answer = ({ id }) => ask(new Command({ resume: { [id]: "yes" } }));

await answer(await answer(await ask({})));
failing = true;
await ask(null).catch(() => {});
failing = false;
assert.equal((await ask(null)).value, "third?");
