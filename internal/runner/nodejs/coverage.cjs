// Asks V8 which functions have been entered, and keeps the code that they were compiled from.
//
// V8 has one set of counters, and reading them clears them. So while the user's own coverage is on, this only listens.
const { createHash } = require("crypto");
const { existsSync, readFileSync, renameSync, writeFileSync } = require("fs");
const inspector = require("inspector");
const path = require("path");
const vm = require("vm");
const { threadId } = require("worker_threads");
const { isInProject, isInstalled, pathOf } = require("./callers.cjs");
const { FOLDER } = require("./events.cjs");
const { record, watch } = require("./inputs.cjs");

/**
 * A script of the project's. The session's folder has its code under the name in `code`, which is empty if the entries
 * are not known. Each function has its start, its end, and 1 if it was entered.
 * @typedef {{path: string, code: string, functions: number[][]}} Script
 */

/** The inspector's number for the context in which a process starts. */
const MAIN_CONTEXT = 1;

const session = new inspector.Session();
/** @type {(this: inspector.Session, method: string, params?: object, reply?: Function) => void} */
const post = inspector.Session.prototype.post;

const state = {
  isOn: false,
  /** Whether the user's own coverage is on. With this variable, Node.js itself has turned it on. */
  isUsers: Boolean(process.env.NODE_V8_COVERAGE),
  /** Whether a function is reported after each reading in which it was entered, and not only after the first. */
  repeats: false,
  /** @type {Map<string, string>} The code that a runner has compiled, by path. */
  compiled: new Map(),
  /** @type {inspector.Profiler.ScriptCoverage[]} */
  readings: [],
};

/**
 * Sends a request, which a session in its own process answers at once.
 * @param {string} method
 * @param {object} [params]
 * @returns {any}
 */
function ask(method, params) {
  let answer;
  post.call(session, method, params, (/** @type {Error} */ _error, /** @type {unknown} */ result) => (answer = result));
  return answer;
}

function turnOn() {
  if (state.isOn && !state.isUsers) {
    // Counting blocks lets V8 go on optimising, which counting calls alone does not.
    ask("Profiler.startPreciseCoverage", { callCount: state.repeats, detailed: state.repeats });
  }
}

function read() {
  if (state.isOn && !state.isUsers) {
    state.readings.push(...ask("Profiler.takePreciseCoverage").result);
  }
}

/** Shares the counters with any other session. */
function listen() {
  /**
   * @this {inspector.Session}
   * @param {string} method
   * @param {any[]} rest
   */
  inspector.Session.prototype.post = function (method, ...rest) {
    const reply = rest.at(-1);
    if (method === "Profiler.startPreciseCoverage") {
      read();
      state.isUsers = true;
    } else if (method === "Profiler.takePreciseCoverage" && typeof reply === "function") {
      rest[rest.length - 1] = (/** @type {Error | null} */ error, /** @type {any} */ answer) => {
        // The user's tool may change what it is given.
        state.readings.push(...structuredClone(answer?.result.filter(isOfProject) ?? []));
        reply(error, answer);
      };
    } else if (method === "Profiler.stopPreciseCoverage" && state.isUsers) {
      state.isUsers = false;
      read();
    }
    post.call(this, method, ...rest);
    if (method === "Profiler.stopPreciseCoverage") {
      turnOn();
    }
  };
}

/** @param {{url: string}} script */
function isOfProject(script) {
  return isInProject(pathOf(script.url));
}

/**
 * Keeps the code of each script that a runner compiles.
 * @param {(context?: any) => void} onCompile It is called first, with the script's context if that is known.
 */
function watchCompilers(onCompile) {
  /**
   * @param {unknown} code
   * @param {any} options
   * @param {object} [context]
   */
  const keep = (code, options, context) => {
    const file = pathOf(String(options?.filename ?? options?.identifier ?? options));
    if (isInProject(file)) {
      onCompile(context);
      // Entries cannot be placed in a file that has been compiled in two ways.
      const isSame = (state.compiled.get(file) ?? code) === code;
      state.compiled.set(file, isSame ? String(code) : "");
    }
  };
  watch(vm, "compileFunction", ([code, _parameters, options]) => keep(code, options));
  watch(vm, "runInContext", ([code, context, options]) => keep(code, options, context));
  for (const name of ["runInThisContext", "Script", "SourceTextModule"]) {
    watch(vm, name, ([code, options]) => keep(code, options));
  }
}

/**
 * @param {boolean} repeats
 * @param {(context?: any) => void} onCompile
 */
function start(repeats, onCompile) {
  state.repeats = repeats;
  session.connect();
  ask("Profiler.enable");
  listen();
  watchCompilers(onCompile);
}

/** Starts to count. Unless it has been stopped since, V8 does not report again what it has reported. */
function resume() {
  if (!state.isOn) {
    state.isOn = true;
    turnOn();
  }
}

function pause() {
  if (!state.isUsers) {
    ask("Profiler.stopPreciseCoverage");
  }
  state.isOn = false;
  state.compiled.clear();
}

/**
 * Returns the code of a script that Node.js itself has compiled.
 * @param {inspector.Profiler.ScriptCoverage} script
 * @returns {string}
 */
function nativeCode(script) {
  const file = pathOf(script.url);
  const onDisk = existsSync(file) ? readFileSync(file, "utf8") : "";
  const [whole] = script.functions[0].ranges;
  // The debugger is slow to start, and only a loader that compiles makes it necessary.
  if (whole.startOffset === 0 && whole.endOffset === onDisk.length) {
    return onDisk;
  }
  ask("Debugger.enable");
  return ask("Debugger.getScriptSource", { scriptId: script.scriptId })?.scriptSource ?? "";
}

/**
 * Puts some code in the session's folder, once for all processes, and returns its name there.
 * @param {string} code
 */
function store(code) {
  if (code === "") {
    return "";
  }
  const name = `code-${createHash("sha1").update(code).digest("hex")}`;
  const file = path.join(FOLDER, name);
  if (!existsSync(file)) {
    const draft = `${file}-${process.pid}-${threadId}`;
    writeFileSync(draft, code);
    renameSync(draft, file);
  }
  return name;
}

/** @type {Map<string, string>} The stored code of each script, by V8's ID. */
const codeNames = new Map();

/**
 * Returns the project's scripts that have been entered since the last call.
 * @returns {Script[]}
 */
function take() {
  read();
  const scripts = [];
  for (const script of state.readings.splice(0)) {
    const file = pathOf(script.url);
    if (isInstalled(file)) {
      record({ kind: "installed", path: file }, false);
    }
    if (!isInProject(file)) {
      continue;
    }
    const code = codeNames.get(script.scriptId) ?? store(state.compiled.get(file) ?? nativeCode(script));
    codeNames.set(script.scriptId, code);
    const ranges = script.functions.map((entry) => entry.ranges[0]);
    const functions = ranges.map((range) => [range.startOffset, range.endOffset, Math.sign(range.count)]);
    scripts.push({ path: file, code, functions });
  }
  ask("Debugger.disable");
  return scripts;
}

/** Returns the files of all the scripts outside any sandbox. */
function listScripts() {
  /** @type {string[]} */
  const files = [];
  session.on("Debugger.scriptParsed", ({ params }) => {
    if (params.executionContextId === MAIN_CONTEXT) {
      files.push(pathOf(params.url));
    }
  });
  ask("Debugger.enable");
  ask("Debugger.disable");
  session.removeAllListeners("Debugger.scriptParsed");
  return files;
}

module.exports = { state, start, resume, pause, take, listScripts };
