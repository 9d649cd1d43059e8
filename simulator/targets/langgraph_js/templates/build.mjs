// Builds the graph that a user would write for a description.

import { runBody } from "./bodies.mjs";
import { channels, langgraph } from "./engine.mjs";
import { errorKind, toDestinations, toNodeOutput } from "./wire.mjs";

// Small, so that short runs reach both the snapshots and the replay between them.
const SNAPSHOT_FREQUENCY = 3;
const CHECKPOINTERS = { task: undefined, thread: true, none: false };

const append = (held, written) => [...held, ...written];
const fold = (held, written) => ({ fold: [...(held.fold ?? [held]), written] });

const CHANNELS = {
  last: () => new channels.LastValue(),
  append: () => new channels.BinaryOperatorAggregate(append, () => []),
  fold: () => new channels.BinaryOperatorAggregate(fold),
  delta: () =>
    new channels.DeltaChannel((held, batch) => batch.reduce(append, held), { snapshotFrequency: SNAPSHOT_FREQUENCY }),
  ephemeral: () => new channels.EphemeralValue(),
  any: () => new channels.AnyValue(),
  topic: () => new channels.Topic(),
  accumulate: () => new channels.Topic({ accumulate: true }),
  untracked: () => new channels.UntrackedValueChannel(),
};

export function buildGraph(description, checkpointer, owner = "") {
  const graph = (description.style === "entrypoint" ? entrypoint : stateGraph)(description, checkpointer, owner);
  if (description.step_timeout) graph.stepTimeout = description.step_timeout * 1000;
  return graph;
}

function stateGraph({ keys, nodes, entry, joins, interrupt_before, interrupt_after }, checkpointer, owner) {
  const state = Object.fromEntries(keys.map(({ name, kind }) => [name, CHANNELS[kind]()]));
  const builder = new langgraph.StateGraph(langgraph.Annotation.Root(state));
  // Only validation reads `ends`, and any node may be told to go anywhere.
  const ends = nodes.map((node) => node.name);
  for (const node of nodes) {
    const body = describeBody(node, owner);
    const run = async (part, input, config) => toNodeOutput(await runBody({ ...body, part }, input, config));
    builder.addNode(node.name, (input, config) => run("node", input, config), {
      ends,
      defer: node.defer,
      timeout: node.timeout ? node.timeout * 1000 : undefined,
      errorHandler: node.handler ? (input, _error, config) => run("handler", input, config) : undefined,
      ...policies(node, `${owner}|${node.name}`),
    });
  }
  for (const { name, edges, router } of nodes) {
    for (const target of edges) builder.addEdge(name, target);
    const route = async (input, config) => toDestinations(await runBody({ name, part: "router" }, input, config));
    if (router) builder.addConditionalEdges(name, route);
  }
  for (const name of entry) builder.addEdge(langgraph.START, name);
  for (const { sources, target } of joins) builder.addEdge(sources, target);
  const [interruptBefore, interruptAfter] = [interrupt_before, interrupt_after].map((names) =>
    names[0] === "*" ? "*" : names,
  );
  return builder.compile({ checkpointer, interruptBefore, interruptAfter });
}

function entrypoint({ keys: [key], nodes: [node] }, checkpointer, owner) {
  const body = describeBody(node, owner);
  const graph = langgraph.entrypoint({ name: node.name, checkpointer }, async (given, config) => {
    const input = { [key.name]: langgraph.getPreviousState(), __input__: given };
    return (await runBody(body, input, config)).writes[key.name];
  });
  graph.retryPolicy = policies(node, "").retryPolicy;
  return graph;
}

function describeBody({ name, child }, owner) {
  const path = `${owner}|${name}`;
  return {
    name,
    part: "node",
    child: child && buildGraph(child.graph, CHECKPOINTERS[child.memory], path),
    makeFunction: functionMaker(path),
  };
}

const functionMaker = (owner) => (call) => {
  const path = `${owner}|${call.name}`;
  const body = { part: "function", makeFunction: functionMaker(path) };
  const { retryPolicy, cachePolicy } = policies(call, path);
  const run = async (arg) => (await runBody(body, arg, langgraph.getConfig(), call.task)).token;
  return langgraph.task({ name: call.name, retry: retryPolicy, cachePolicy }, run);
};

function policies({ retries: [retry], cached }, path) {
  return {
    retryPolicy: retry && {
      maxAttempts: retry.attempts,
      retryOn: (error) => retry.on.includes(errorKind(error)),
      initialInterval: retry.interval * 1000,
      backoffFactor: 1,
      jitter: false,
      logWarning: false,
    },
    cachePolicy: cached ? { keyFunc: (input) => JSON.stringify([path, input]) } : undefined,
  };
}
