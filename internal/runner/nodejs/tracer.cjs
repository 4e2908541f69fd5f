// Records what each test file uses, in a log for each process. recording.go reads the logs.
const { appendFileSync } = require("fs");
const path = require("path");
const { threadId } = require("worker_threads");
const { isInProject, isInstalled } = require("./callers.cjs");
const coverage = require("./coverage.cjs");
const { FOLDER } = require("./events.cjs");
const inputs = require("./inputs.cjs");

/** Reading V8's counters takes as long as a small test file does, so it is done for several sandboxes at once. */
const SANDBOXES_PER_READING = 12;

/** When the current test file began, in milliseconds since 1970. */
let began = 0;
/** @type {{test: string, period: number[], inputs: object[], scripts: object[]}[]} These wait for their scripts. */
const waiting = [];
/** @type {Set<string>} The scripts that have been recorded as the runner's own. */
const ownScripts = new Set();

/** @param {object} entry */
function log(entry) {
  const line = JSON.stringify({ node: process.version, ...entry }) + "\n";
  appendFileSync(path.join(FOLDER, `log-${process.pid}-${threadId}.jsonl`), line);
}

/**
 * Calls a function whose own use of files is no input, and whose faults must not fail the tests.
 * @param {() => void} work
 */
function quietly(work) {
  const { isReporting } = inputs.state;
  inputs.state.isReporting = true;
  try {
    work();
  } catch (error) {
    try {
      log({ problem: `cisave's plug-in failed: ${error.message}` });
    } catch {
      // Without the folder there are no logs, and so there is no trace.
    }
  }
  inputs.state.isReporting = isReporting;
}

/**
 * Records scripts that the runner has loaded for itself, and that may therefore matter to any test.
 * @param {Iterable<string>} files
 */
function useAsRunner(files) {
  for (const file of files) {
    if (!ownScripts.has(file) && (isInProject(file) || isInstalled(file))) {
      ownScripts.add(file);
      inputs.record({ kind: isInstalled(file) ? "installed" : "content", path: file }, false);
    }
  }
}

function logSession() {
  log({ inputs: inputs.drain(inputs.state.ofSession) });
}

/**
 * Starts to record in this process.
 * @param {object} [options]
 * @param {boolean} [options.repeats] Whether entries are read many times from code that stays loaded.
 * @param {boolean} [options.hasSandboxes] Whether each test file has a sandbox, which is then thrown away.
 * @param {(context?: any) => void} [options.onCompile] It is called before a runner compiles a file of the project.
 */
function start({ repeats = false, hasSandboxes = false, onCompile = () => {} } = {}) {
  Object.assign(coverage.state, { repeats, hasSandboxes });
  coverage.start(onCompile);
  inputs.start();
  process.on("exit", () => quietly(logSession));
}

/** Has all the code that this process runs outside a sandbox count as the runner's own. */
function ownAllScripts() {
  process.prependListener("exit", () => quietly(() => useAsRunner(coverage.listScripts())));
}

/**
 * Charges what follows to a test file or, for "", to all tests.
 * @param {string} file
 */
function begin(file) {
  coverage.state.test = file;
  began = Date.now();
  inputs.state.isTesting = file !== "";
  inputs.state.looks.clear();
  quietly(coverage.resume);
}

function closeEntry() {
  const period = [began, Date.now()].map((moment) => moment / 1000);
  waiting.push({ test: coverage.state.test, period, inputs: inputs.drain(inputs.state.ofTests), scripts: [] });
}

/**
 * Logs what has been used since [begin], or since the last call.
 * @param {object} [options]
 * @param {boolean} [options.inherits] Whether the file may use what earlier ones have left loaded in the process.
 */
function save({ inherits = false } = {}) {
  closeEntry();
  const entries = waiting.splice(0);
  const last = entries[entries.length - 1];
  quietly(() => {
    /** @type {import("./coverage.cjs").Script[]} */
    const scripts = coverage.take();
    // Node.js keeps the counters to itself, so each file that was loaded counts as a whole.
    if (process.env.NODE_V8_COVERAGE) {
      const native = coverage.listScripts().map((file) => ({ path: file }));
      const loaded = [...coverage.state.compiled.values(), ...native].filter((script) => isInProject(script.path));
      scripts.push(...loaded.map((script) => ({ ...script, code: "", functions: [] })));
    }
    for (const script of scripts) {
      const owner = entries.find((entry) => entry.test === script.test) ?? last;
      owner.scripts.push(script);
    }
    entries.forEach((entry) => log({ ...entry, inherits }));
    logSession();
  });
}

/** Ends a test file whose sandbox is then thrown away. If the process is killed, the last few have no trace. */
function end() {
  if (waiting.length + 1 < SANDBOXES_PER_READING) {
    closeEntry();
  } else {
    save();
    coverage.state.compiled.clear();
  }
  begin("");
}

module.exports = { start, ownAllScripts, useAsRunner, begin, save, end, log, quietly };
