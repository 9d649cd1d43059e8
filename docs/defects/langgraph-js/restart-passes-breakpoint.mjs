// If the process dies between saving a checkpoint and reporting its breakpoint, the restart runs past it.
import assert from "node:assert/strict";
import { Annotation, MemorySaver, START, StateGraph } from "@langchain/langgraph";

const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => [...a, ...b], default: () => [] }) });
const thread = { configurable: { thread_id: "1" } };
let died;
const death = new Promise((resolve) => (died = resolve));
class Dying extends MemorySaver {
  async put(config, checkpoint, metadata, ...rest) {
    const saved = await super.put(config, checkpoint, metadata, ...rest);
    // The first call never goes on from here, so its caller never hears of the pause.
    return metadata.step === 0 ? new Promise(died) : saved;
  }
}
const graph = new StateGraph(State)
  .addNode("guarded", () => ({ log: ["ran unreviewed"] }))
  .addEdge(START, "guarded")
  .compile({ checkpointer: new Dying(), interruptBefore: ["guarded"] });

graph.invoke({}, { ...thread, durability: "sync" });
await death;
assert.deepEqual((await graph.invoke(null, thread)).log, []);
