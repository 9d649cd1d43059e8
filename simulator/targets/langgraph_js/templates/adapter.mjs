// pregelsim's adapter for LangGraph.js: `node adapter.mjs [PROJECT_FOLDER]`. See docs/protocol.md.

import { createInterface } from "node:readline";

import { clock, quiescence } from "./world.mjs";
import { features, versions } from "./engine.mjs";
import { instruct, noticeChanges } from "./bodies.mjs";
import { takeEvents } from "./wire.mjs";
import { Thread } from "./thread.mjs";

const profile = {
  keeps_partial_writes: true,
  retry_restarts_children: true,
  resumes_at_latest: true,
  defers_beside_sends: true,
  reruns_finished_handlers: true,
  restart_passes_breakpoint: true,
};

let thread;
const commands = {
  open: (command) => (thread = new Thread(command)),
  begin: (command) => thread.begin(command),
  cancel: () => thread.cancel(),
  drain: () => thread.drain(),
  crash: () => thread.crash(),
  evict: () => thread.evict(),
  read: (command) => thread.read(command.history),
  tick: () => clock.tick(),
};

const send = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);

send({ protocol: 1, name: "langgraph-js", features, profile, versions });
for await (const line of createInterface({ input: process.stdin })) {
  const orders = JSON.parse(line);
  for (const command of orders.commands) (commands[command.type] ?? instruct)(command);
  await quiescence();
  noticeChanges();
  send({ turn: orders.turn, events: takeEvents(), timer: clock.untilNext() });
}
