// One thread of one graph: the caller's side of a run.

import { SCOPE, abandonAll, taskPaths } from "./bodies.mjs";
import { buildGraph } from "./build.mjs";
import { InMemoryCache, langgraph } from "./engine.mjs";
import { GatedSaver } from "./saver.mjs";
import { errorKind, fromUpdate, report } from "./wire.mjs";
import { clock } from "./world.mjs";

const HANDLER_PREFIX = "__error_handler__";

const toQuestions = (interrupts = []) => interrupts.map(({ value, id }) => ({ text: value, id }));

// A program's twins follow one another, and share its graph.
let built = {};

export class Thread {
  constructor(options) {
    abandonAll();
    taskPaths.clear();
    clock.reset();
    // The engine's id generator remembers the last time that it saw, so it is shown the epoch.
    langgraph.emptyCheckpoint();
    const text = JSON.stringify(options.graph);
    if (built.text !== text) built = { text, graph: buildGraph(options.graph) };
    this.options = options;
    this.saver = new GatedSaver();
    this.graph = built.graph;
    this.graph.checkpointer = options.saver === "none" ? undefined : this.saver;
    this.graph.cache = new InMemoryCache();
  }

  async begin(request) {
    clock.startCall();
    this.saver.slow = this.options.saver === "slow";
    const aborter = (this.aborter = new AbortController());
    this.control = langgraph.RunControl && new langgraph.RunControl();
    try {
      report("finished", { outcome: "returned", ...(await this.#perform(request)) });
    } catch (error) {
      if (aborter.signal.aborted && (error === aborter.signal.reason || error.message === "Abort")) {
        report("finished", { outcome: "cancelled" });
      } else if (langgraph.isGraphDrained?.(error)) report("finished", { outcome: "drained" });
      else report("finished", { outcome: "raised", error: errorKind(error) });
    }
  }

  cancel() {
    this.aborter.abort();
  }

  drain() {
    this.control.requestDrain();
  }

  crash() {
    abandonAll();
    clock.startCall();
  }

  evict() {
    this.graph.clearCache();
  }

  async read(history) {
    this.saver.slow = false;
    const config = { configurable: { thread_id: "thread" } };
    try {
      const states = [];
      if (history) for await (const state of this.graph.getStateHistory(config)) states.push(state);
      else states.push(await this.graph.getState(config));
      // Before step -1 there is only the placeholder that a DeltaChannel's first writes hang on.
      const real = states.filter((state) => state.metadata?.step >= -1);
      report("states", { states: real.map((state) => this.#state(state)) });
    } catch (error) {
      report("states", { error: errorKind(error) });
    }
  }

  async #perform(request) {
    const config = this.#config(request.checkpoint);
    if (request.kind === "update") {
      // With null and no node, the engine would copy the checkpoint instead of updating it.
      const values = request.as_node === langgraph.END ? null : request.values;
      await this.graph.updateState(config, values, request.as_node ?? undefined);
      return {};
    }
    if (this.options.streams.length) return this.#stream(toInput(request), config);
    const output = await this.graph.invoke(toInput(request), config);
    const values = this.#values(output);
    // `invoke` returns the last values that it streamed, so nothing if no key was written.
    const shown = Object.entries(values).some(([key, value]) => key !== "__interrupt__" && value?.length !== 0);
    return { values: shown ? values : null, questions: toQuestions(output?.__interrupt__) };
  }

  #config(checkpoint) {
    const { durability, max_concurrency, recursion_limit } = this.options;
    const at = checkpoint ? { checkpoint_ns: "", checkpoint_id: checkpoint } : {};
    return {
      configurable: { thread_id: "thread", [SCOPE]: "", ...at },
      recursionLimit: recursion_limit,
      maxConcurrency: max_concurrency ?? undefined,
      durability,
      signal: this.aborter.signal,
      control: this.control,
    };
  }

  async #stream(input, config) {
    const { streams } = this.options;
    const streamMode = streams.filter((mode) => mode !== "subgraphs");
    const subgraphs = streams.includes("subgraphs");
    const interrupts = [];
    for await (const chunk of await this.graph.stream(input, { ...config, streamMode, subgraphs })) {
      const [namespace, mode, data] = subgraphs ? chunk : [[], ...chunk];
      if (mode === "custom") report("chunk", { mode, data });
      else if (namespace.length) continue;
      else if (mode === "values" || !data?.__interrupt__) this.#reportChunk(mode, data);
      else if (mode === "updates") interrupts.push(...data.__interrupt__);
    }
    return { questions: streams.includes("updates") ? toQuestions(interrupts) : null };
  }

  #reportChunk(mode, data) {
    if (mode === "values") report("chunk", { mode, data: this.#values(data) });
    else if (mode === "checkpoints") {
      report("chunk", { mode, data: this.#values(data.values), name: data.config.configurable.checkpoint_id });
    } else if (mode === "tasks") this.#reportTask(mode, data.name, "input" in data ? "start" : "end");
    // A chunk with metadata repeats a result that was recorded earlier.
    else if (!data.__metadata__) {
      for (const [name, update] of Object.entries(data)) {
        // A function may have a node's name, but only its token holds a call's index.
        if (typeof update === "string" && update.startsWith(`${name}:`)) continue;
        this.#reportTask(mode, name, this.#values(update));
      }
    }
  }

  // Functions are no nodes of the graph, and are left out.
  #reportTask(mode, name, data) {
    const node = name.startsWith(HANDLER_PREFIX) ? name.slice(HANDLER_PREFIX.length) : name;
    if (!this.options.graph.nodes.some((each) => each.name === node)) return;
    report("chunk", { mode, data, name: node === name ? name : `${node}:handler` });
  }

  #values(raw) {
    const { style, keys } = this.options.graph;
    if (style !== "entrypoint") return fromUpdate(raw);
    return typeof raw === "string" ? { [keys[0].name]: raw } : {};
  }

  #state({ config, metadata, values, next, tasks }) {
    return {
      checkpoint: config.configurable.checkpoint_id,
      step: metadata.step,
      source: metadata.source,
      values: this.#values(values),
      next,
      questions: toQuestions(tasks.flatMap((task) => task.interrupts ?? [])),
    };
  }
}

function toInput({ kind, values, goto, answers, bare }) {
  if (kind === "invoke") return values;
  const update = Object.keys(values).length ? values : undefined;
  if (!update && !goto.length && !answers.length) return null;
  const byId = Object.fromEntries(answers.map(({ question, value }) => [question.id, value]));
  return new langgraph.Command({ update, goto, resume: bare ? answers[0].value : answers.length ? byId : undefined });
}
