// Virtual time and seeded randomness, in place before the engine is loaded.

const EPOCH = Date.UTC(2025, 0, 1);
const TRACING = /^LANG(SMITH|CHAIN)_(TRACING|VERBOSE)/;

let now = EPOCH;
let seed = 1;
const timers = new Set();

// Marsaglia's xorshift32.
function draw() {
  seed ^= seed << 13;
  seed ^= seed >>> 17;
  seed ^= seed << 5;
  return seed >>> 0;
}

const nextDue = () => Math.min(...[...timers].map((timer) => timer.due));

export const clock = {
  untilNext: () => (timers.size ? (nextDue() - now) / 1000 : null),
  tick() {
    if (!timers.size) return;
    now = nextDue();
    for (const timer of [...timers]) if (timer.due === now && timers.delete(timer)) timer.fire();
  },
  // Checkpoint ids are made from the time, and stay in order only if it moves now and then.
  startCall() {
    timers.clear();
    now += 1;
  },
  reset() {
    timers.clear();
    now = EPOCH;
    seed = 1;
  },
};

// Every timer is virtual, so only immediates and real I/O can be outstanding after the microtasks.
export async function quiescence() {
  do await new Promise(setImmediate);
  while (process.getActiveResourcesInfo().some((name) => name === "Immediate" || name.startsWith("FSReq")));
}

globalThis.setTimeout = (callback, delay = 0, ...args) => {
  const timer = { due: now + delay, fire: () => callback(...args), ref: () => timer, unref: () => timer };
  timers.add(timer);
  return timer;
};
globalThis.clearTimeout = (timer) => timers.delete(timer);
AbortSignal.timeout = (delay) => {
  const controller = new AbortController();
  setTimeout(() => controller.abort(new DOMException("The operation timed out", "TimeoutError")), delay);
  return controller.signal;
};
Date.now = () => now;
Math.random = () => draw() / 2 ** 32;
crypto.getRandomValues = (array) => {
  for (let place = 0; place < array.length; place += 1) array[place] = draw();
  return array;
};

// Thousands of runs must not be uploaded, and stdout belongs to the protocol.
for (const name of Object.keys(process.env)) if (TRACING.test(name)) delete process.env[name];
console.log = console.info = console.debug = console.error;
// A rejection that the engine drops would end the process, and with it every later run.
process.on("unhandledRejection", (error) => console.error(`unhandled rejection: ${error}`));
