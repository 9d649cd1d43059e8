// The engine's memory saver, with each call of a run parked until it may proceed.
// Arguments are serialised only then: copying sooner would hide an engine that goes on changing them.

import { SCOPE, newHandle, nextCommand, pathIn, taskPaths } from "./bodies.mjs";
import { langgraph } from "./engine.mjs";
import { Failure, report } from "./wire.mjs";

const CALLER_TASK_ID = "00000000-0000-0000-0000-000000000000";
const UNFINISHED = ["__error__", "__interrupt__"];

export class GatedSaver extends langgraph.MemorySaver {
  slow = false;

  getTuple(config) {
    return this.#gated("load", config.configurable[SCOPE] ?? "", () => super.getTuple(config));
  }

  put(config, checkpoint, ...rest) {
    const save = () => super.put(config, checkpoint, ...rest);
    return this.#gated("checkpoint", config.configurable[SCOPE] ?? "", save, { checkpoint: checkpoint.id });
  }

  putWrites(config, writes, taskId, path) {
    const known = taskPaths.get(taskId);
    // Otherwise it never reached a body: START, a cache hit, or the caller's own writes.
    const name = taskId === CALLER_TASK_ID ? ":caller" : (path?.split("__pregel_pull, ")[1] ?? ":engine");
    const final = known !== undefined && !writes.some(([channel]) => UNFINISHED.includes(channel));
    const save = () => super.putWrites(config, writes, taskId, path);
    const saved = { checkpoint: config.configurable.checkpoint_id, final };
    return this.#gated("writes", known ?? pathIn(config, name), save, saved);
  }

  async #gated(kind, task, perform, saved) {
    let fault = null;
    if (this.slow) {
      const handle = newHandle();
      report("parked", { handle, kind, task });
      ({ fault } = await nextCommand(handle));
    }
    if (fault === "reject") throw new Failure("saver");
    const result = await perform();
    if (saved) report("saved", { kind, task, acknowledged: !fault, ...saved });
    if (fault) throw new Failure("saver");
    return result;
  }
}
