// LangGraph.js as the user's project has it, and what that release can do.

import { createRequire } from "node:module";
import { resolve } from "node:path";

const fromProject = createRequire(resolve(process.argv[2] ?? ".", "package.json"));
const fromEngine = createRequire(fromProject.resolve("@langchain/langgraph"));

export const langgraph = fromProject("@langchain/langgraph");
export const channels = fromProject("@langchain/langgraph/channels");
export const { InMemoryCache } = fromEngine("@langchain/langgraph-checkpoint");

export const versions = Object.fromEntries(
  ["@langchain/langgraph", "@langchain/langgraph-checkpoint", "@langchain/core"].map((name) => [
    name,
    fromEngine(`${name}/package.json`).version,
  ]),
);

const IN_EVERY_RELEASE = `
  fold ephemeral any topic accumulate constant stray-write
  router goto send send-state join loop defer entrypoint interrupt-before interrupt-after step-timeout
  ask emit sleep planned-failure call subgraph shared-subgraph thread-memory no-memory to-parent retry cache
  new-input bare-answer partial-answer repeated-answer falsy-answer command-update command-goto
  checkpoint-id update-state close-step time-travel history evict
  saver slow-saver durability-sync durability-exit max-concurrency
  stream-values stream-updates stream-custom stream-tasks stream-checkpoints stream-subgraphs
  fail cancel stall crash reject lose_ack`;

const inThisRelease = {
  delta: channels.DeltaChannel,
  untracked: channels.UntrackedValueChannel,
  overwrite: langgraph.Overwrite,
  handler: langgraph.NodeError,
  "node-timeout": langgraph.NodeTimeoutError,
  drain: langgraph.RunControl,
};

export const features = [
  ...IN_EVERY_RELEASE.trim().split(/\s+/),
  ...Object.keys(inThisRelease).filter((feature) => inThisRelease[feature]),
];
