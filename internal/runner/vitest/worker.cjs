// Traces the test files that one of Vitest's workers runs.
const coverage = require("../nodejs/coverage.cjs");
const tracer = require("../nodejs/tracer.cjs");

/**
 * The part of a worker's state that matters here.
 * @typedef {object} WorkerState
 * @property {string} [filepath]
 * @property {object} rpc
 * @property {{isolate?: boolean, poolOptions?: Record<string, {isolate?: boolean}>}} config
 * @property {(listener: () => void) => void} [onCleanup]
 */

/** The test file that is at work, or "". */
let current = "";
/** @type {WeakSet<WorkerState>} */
const followed = new WeakSet();

function save() {
  // Modules may stay loaded for the next file, with what this one has left in them.
  tracer.save({ inherits: true });
}

/**
 * Has the trace saved when the worker is done, since Vitest then kills it.
 * @param {WorkerState} state
 */
function saveAtEnd(state) {
  followed.add(state);
  state.onCleanup?.(save);
  // Before version 4, this call is the last sign of each file.
  state.rpc = new Proxy(state.rpc, {
    get(rpc, name) {
      if (name === "onAfterSuiteRun") {
        save();
      }
      return Reflect.get(rpc, name);
    },
  });
}

/**
 * Notices a new test file when the first of the project's files is compiled for it.
 * @param {any} [context]
 */
function onCompile(context) {
  /** @type {WorkerState | undefined} */
  const state = (context ?? globalThis).__vitest_worker__;
  if (!state?.filepath || (state.filepath === current && followed.has(state))) {
    return;
  }
  if (current === "") {
    const settings = [state.config, ...Object.values(state.config.poolOptions ?? {})];
    coverage.state.repeats = settings.some((setting) => setting?.isolate === false);
    // What has been loaded so far, such as a custom environment, serves all tests.
    tracer.useAsRunner([...coverage.listCompiled(), ...Object.keys(require.cache)]);
  } else {
    save();
  }
  if (!followed.has(state)) {
    saveAtEnd(state);
  }
  current = state.filepath;
  tracer.begin(current);
}

function start() {
  tracer.start({ onCompile });
}

module.exports = { start };
