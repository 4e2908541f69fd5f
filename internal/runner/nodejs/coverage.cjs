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
 * @typedef {{path: string, code: string, functions: number[][], test?: string}} Script
 */
/**
 * The code that a runner has compiled from one of the project's files, and the test file that was at work.
 * @typedef {{path: string, code: string, test: string}} Compilation
 */

/** The inspector's number for the context in which a process starts. */
const MAIN_CONTEXT = 1;

const session = new inspector.Session();
/** @type {Function} */
const post = inspector.Session.prototype.post;

const state = {
  isOn: false,
  /** Whether the user's own coverage is on. With this variable, Node.js itself has turned it on. */
  isUsers: Boolean(process.env.NODE_V8_COVERAGE),
  /** Whether a function is reported after each reading in which it was entered, and not only after the first. */
  repeats: false,
  /** Whether the tests run in sandboxes, so that what Node.js itself loads is the runner's own. */
  hasSandboxes: false,
  /** The test file that is at work, or "". */
  test: "",
  /** @type {Map<string, Compilation>} V8 tells only a script's path and its length, so those are the key. */
  compiled: new Map(),
  compilations: 0,
  /** @type {inspector.Profiler.ScriptCoverage[]} */
  readings: [],
};

/**
 * Sends a request, which a session in its own process answers at once.
 * @param {string} method
 * @param {object} [params]
 * @param {inspector.Session} [asker]
 * @returns {any}
 */
function ask(method, params, asker = session) {
  let answer;
  post.call(asker, method, params, (/** @type {Error} */ _error, /** @type {unknown} */ result) => (answer = result));
  return answer;
}

function turnOn() {
  if (state.isOn && !state.isUsers) {
    // Counting blocks would let V8 go on optimising, but it then loses the calls of optimised functions.
    ask("Profiler.startPreciseCoverage", { callCount: state.repeats, detailed: false });
  }
}

function read() {
  if (state.isOn && !state.isUsers) {
    state.readings.push(...(ask("Profiler.takePreciseCoverage")?.result ?? []));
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
      // Only a session that has started to count may read.
      state.readings.push(...(ask("Profiler.takePreciseCoverage", {}, this)?.result ?? []));
      state.isUsers = false;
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
   * @param {any[]} args The first is the code.
   * @param {any} options
   * @param {object} [context]
   */
  const keep = (args, options, context) => {
    const file = pathOf(String(options?.filename ?? options?.identifier ?? options));
    if (!isInProject(file) || typeof args[0] !== "string") {
      return;
    }
    onCompile(context);
    const compilation = { path: file, code: args[0], test: state.test };
    // V8 would take the same code for a script that it has seen, and not report its functions again.
    args[0] += `\n// ${++state.compilations}`;
    while (state.compiled.has(`${file} ${args[0].length}`)) {
      args[0] += " ";
    }
    state.compiled.set(`${file} ${args[0].length}`, compilation);
  };
  watch(vm, "compileFunction", (args) => keep(args, args[2]));
  watch(vm, "runInContext", (args) => keep(args, args[2], args[1]));
  for (const name of ["runInThisContext", "Script", "SourceTextModule"]) {
    watch(vm, name, (args) => keep(args, args[1]));
  }
}

/**
 * @param {(context?: any) => void} onCompile
 */
function start(onCompile) {
  session.connect();
  ask("Profiler.enable");
  listen();
  watchCompilers(onCompile);
}

/** Starts to count. That goes through the whole heap, so it is done once. */
function resume() {
  if (!state.isOn) {
    state.isOn = true;
    turnOn();
  }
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
    const compilation = state.compiled.get(`${file} ${script.functions[0].ranges[0].endOffset}`);
    if (state.hasSandboxes && !compilation) {
      // A sandbox's script that has been reported before has only run on after its tests.
      if (!codeNames.has(script.scriptId)) {
        record({ kind: "content", path: file }, false);
      }
      continue;
    }
    const code = codeNames.get(script.scriptId) ?? store(compilation?.code ?? nativeCode(script));
    codeNames.set(script.scriptId, code);
    const ranges = script.functions.map((entry) => entry.ranges[0]);
    const functions = ranges.map((range) => [range.startOffset, range.endOffset, Math.sign(range.count)]);
    scripts.push({ path: file, code, functions, test: compilation?.test });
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

/** Returns the project's files that a runner has compiled. */
function listCompiled() {
  return [...state.compiled.values()].map((compilation) => compilation.path);
}

module.exports = { state, start, resume, take, listScripts, listCompiled };
