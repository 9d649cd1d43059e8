// Nodes, routers, handlers and functions. Each reports that it started, and then does as it is told.

import { langgraph } from "./engine.mjs";
import { Failure, fromUpdate, report, toSignal } from "./wire.mjs";

// Our entry in a run's config. The leading underscores keep it out of checkpoint metadata.
export const SCOPE = "__pregelsim_scope";
// Task paths by the engine's task id, so that a save can be told whose it is.
export const taskPaths = new Map();

const listeners = new Map();
const inputs = new Map();
let handles = 0;

export const newHandle = () => (handles += 1);
export const nextCommand = (handle) => new Promise((resolve) => listeners.set(handle, resolve));

export function instruct(command) {
  listeners.get(command.handle)(command);
  listeners.delete(command.handle);
}

// Whatever waits for a command then waits for ever, which is all that a crash takes.
export function abandonAll() {
  listeners.clear();
  inputs.clear();
}

export function noticeChanges() {
  for (const [handle, watched] of inputs) {
    const text = JSON.stringify(watched.input);
    if (text !== watched.text) report("changed", { handle, input: fromUpdate(watched.input) });
    watched.text = text;
  }
}

export function pathIn(config, name, index) {
  const scope = config.configurable[SCOPE];
  return (scope ? `${scope}|` : "") + name + (typeof index === "number" ? `:${index}` : "");
}

// `body` has a `part`, a `name`, and the `child` graph and `makeFunction` that its commands may need.
export async function runBody(body, input, config, path) {
  const handle = newHandle();
  const { langgraph_step: step = null, langgraph_path: place } = config.metadata ?? {};
  const task = path ?? pathIn(config, body.name, place?.[1]) + (body.part === "handler" ? ":handler" : "");
  // The longest namespace is the innermost. Insertion order would put a node named "0" first.
  const levels = Object.entries(config.configurable.checkpoint_map ?? {});
  const checkpoint = levels.sort(([one], [other]) => other.length - one.length)[0]?.[1];
  taskPaths.set(config.configurable.__pregel_task_id, task);
  inputs.set(handle, { input, text: JSON.stringify(input) });
  report("started", { handle, part: body.part, task, input: fromUpdate(input), step, checkpoint });
  const stop = watchSignal(config.signal);
  let command;
  try {
    while (!["return", "raise"].includes((command = await stop.race(nextCommand(handle))).type)) {
      report("done", { handle, value: await stop.race(EFFECTS[command.type](command, body, config, task)) });
    }
  } catch (error) {
    report("threw", { handle, ...(config.signal?.aborted ? { signal: "stopped" } : toSignal(error)) });
    throw error;
  } finally {
    stop.release();
    inputs.delete(handle);
    listeners.delete(handle);
  }
  if (command.type === "raise") throw new Failure(command.error);
  return command.result;
}

// A promise cannot be cancelled. A node that honours its signal, as `fetch` does, rejects with its reason.
function watchSignal(signal) {
  let listener;
  const aborted = new Promise((_, reject) => (listener = () => reject(signal.reason)));
  aborted.catch(() => {});
  if (signal?.aborted) listener();
  signal?.addEventListener("abort", listener);
  return {
    race: (promise) => Promise.race([promise, aborted]),
    release: () => signal?.removeEventListener("abort", listener),
  };
}

const EFFECTS = {
  sleep: ({ seconds }, _body, { signal }) =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, seconds * 1000);
      signal?.addEventListener("abort", () => clearTimeout(timer));
    }),
  ask: ({ question }) => langgraph.interrupt(question),
  emit: ({ payload }, _body, config) => void config.writer?.(payload),
  async invoke({ input }, body, config, task) {
    const inner = { ...config, configurable: { ...config.configurable, [SCOPE]: task } };
    return fromUpdate(await body.child.invoke(input, inner));
  },
  async call({ functions }, body) {
    const ends = await Promise.allSettled(functions.map((each) => body.makeFunction(each)(each.arg)));
    const errors = ends.filter((end) => end.status === "rejected").map((end) => end.reason);
    if (errors.length) throw errors.find((error) => !langgraph.isGraphBubbleUp(error)) ?? errors[0];
    return ends.map((end) => end.value ?? null);
  },
};
