// Events on their way out, and translation between the protocol's values and the engine's.

import { langgraph } from "./engine.mjs";

const { Command, Overwrite, Send } = langgraph;
const ERROR_KINDS = {
  InvalidUpdateError: "conflict",
  GraphRecursionError: "recursion limit",
  NodeTimeoutError: "timeout",
  TimeoutError: "step timeout",
};

let events = [];

// Copied at once, since the engine may go on to change what it handed over.
export const report = (type, fields) => events.push(JSON.parse(JSON.stringify({ type, ...fields })));

export function takeEvents() {
  const taken = events;
  events = [];
  return taken;
}

export class Failure extends Error {
  name = "Failure";
}

export function errorKind(error) {
  if (error instanceof Failure) return error.message;
  if (error instanceof AggregateError) return errorKind(error.errors[0]);
  // The runner gives this for a step timeout and for a cancel, and the caller knows if it cancelled.
  if (error?.message === "Abort") return "step timeout";
  return ERROR_KINDS[error?.name] ?? error?.name ?? typeof error;
}

const mapValues = (values, change) =>
  Object.fromEntries(Object.entries(values ?? {}).map(([key, value]) => [key, change(value)]));

export const toUpdate = (writes) =>
  mapValues(writes, (value) => (value?.overwrite === undefined ? value : new Overwrite(value.overwrite)));

export const fromUpdate = (update) =>
  mapValues(update, (value) => (value?.__overwrite__ === undefined ? value : { overwrite: value.__overwrite__ }));

export const toDestinations = ({ to, sends }) => [...to, ...sends.map(({ node, arg }) => new Send(node, arg))];

// The plainest form that says it, as a user would write it.
export function toNodeOutput(result) {
  const update = toUpdate(result.writes);
  const goto = toDestinations(result);
  if (result.to_parent) return new Command({ graph: Command.PARENT, update, goto });
  return goto.length ? new Command({ update, goto }) : update;
}

export function toSignal(error) {
  if (langgraph.isParentCommand(error)) {
    const goto = [error.command.goto ?? []].flat();
    const to = goto.filter((each) => typeof each === "string");
    const sends = goto.filter((each) => each.node).map(({ node, args }) => ({ node, arg: args }));
    return { signal: "parent", result: { writes: fromUpdate(error.command.update), to, sends } };
  }
  if (langgraph.isGraphBubbleUp(error)) return { signal: "interrupted" };
  return { signal: "failed", error: errorKind(error) };
}
