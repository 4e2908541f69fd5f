// Leaves out test files and reports the results, in Vitest's main process.
//
// A reporter or a sequencer on the command line would replace the user's. So this wraps the method with which Vitest
// runs its files, in which the whole configuration is known.
const fs = require("fs");
const { createRequire } = require("module");
const path = require("path");
const { pathToFileURL } = require("url");
const { emit, narrow, selection, testEvent } = require("../nodejs/events.cjs");

/**
 * A test, or a suite or a file with the tasks in it.
 * @typedef {object} Task
 * @property {string} name
 * @property {string} mode
 * @property {Task[]} [tasks]
 * @property {{state: string, duration?: number, retryCount?: number}} [result]
 */
/** @typedef {Task & {filepath: string, collectDuration?: number, setupDuration?: number}} File */

/**
 * Yields the tests in a suite, each with its full name.
 * @param {Task} suite
 * @param {string} prefix
 * @returns {Generator<[string, Task]>}
 */
function* testsIn(suite, prefix) {
  for (const task of suite.tasks ?? []) {
    if (task.tasks) {
      yield* testsIn(task, `${prefix}${task.name} > `);
    } else if (task.mode !== "todo") {
      yield [prefix + task.name, task];
    }
  }
}

/** @param {Task} task */
function outcomeOf(task) {
  if (task.result?.state === "pass") {
    return "passed";
  }
  return task.result?.state === "fail" ? "failed" : "skipped";
}

/** @param {File} file */
function emitResults(file) {
  const tests = [...testsIn(file, "")];
  // Loading a file often takes longer than running its tests.
  const overhead = ((file.collectDuration ?? 0) + (file.setupDuration ?? 0)) / tests.length;
  const events = tests.map(([name, test]) => {
    const milliseconds = (test.result?.duration ?? 0) + overhead;
    return testEvent(file.filepath, name, outcomeOf(test), milliseconds, test.result?.retryCount);
  });
  // An error outside the tests counts as a failed test without a name.
  if (outcomeOf(file) === "failed" && !tests.some(([, test]) => outcomeOf(test) === "failed")) {
    events.push(testEvent(file.filepath, "", "failed", 0));
  }
  emit(events);
}

/**
 * Before version 2, a test file is given as its project and its path.
 * @param {any} specification
 * @returns {string}
 */
function fileOf(specification) {
  return specification.moduleId ?? specification[1];
}

/** @param {any} specification */
function checksTypes(specification) {
  const pool = specification.pool ?? specification[2]?.pool;
  return pool === undefined ? Boolean(specification[0]?.config.typecheck?.enabled) : pool === "typescript";
}

/**
 * Has files left out after the user's sequencer has split them into shards, so that each stays in its own.
 * @param {any} config
 * @param {boolean} runsWhole
 */
function addSequencer(config, runsWhole) {
  config.sequence.sequencer = class extends config.sequence.sequencer {
    /** @param {unknown[]} specifications */
    async sort(specifications) {
      const kept = narrow(await super.sort(specifications), fileOf, (file) => runsWhole || checksTypes(file));
      if (kept.length < specifications.length) {
        config.passWithNoTests = true;
      }
      return kept;
    }
  };
}

/** @param {any} coverage */
function hasThreshold(coverage) {
  const limits = Object.entries(coverage.thresholds ?? {});
  return limits.some(([name, limit]) => limit && name !== "perFile");
}

/** @param {any} vitest */
function traceSetUp(vitest) {
  const inputs = require("../nodejs/inputs.cjs");
  const tracer = require("../nodejs/tracer.cjs");
  // Vite bundles each configuration with what it imports, and then deletes the bundle.
  for (const holder of [vitest, ...vitest.projects]) {
    const server = holder.vite ?? holder.server;
    tracer.useAsRunner(server?.config.configFileDependencies ?? []);
  }
  inputs.watch(vitest.coverageProvider ?? {}, "generateCoverage", () => (inputs.state.isReporting = true));
}

/**
 * @param {any} vitest
 * @param {unknown[]} specifications
 */
function prepare(vitest, specifications) {
  const { config } = vitest;
  const measuresCoverage = Boolean(config.coverage?.enabled);
  const checksCoverage = measuresCoverage && hasThreshold(config.coverage);
  emit([
    { measures_coverage: measuresCoverage, coverage_threshold: checksCoverage },
    { incomplete: Boolean(config.changed || config.related?.length), checks_code: specifications.some(checksTypes) },
    { filters_by_name: Boolean(config.testNamePattern || config.tagsFilter?.length) },
  ]);
  addSequencer(config, checksCoverage);
  if (selection.trace) {
    traceSetUp(vitest);
  }
}

/** @param {any} Vitest */
function wrapRuns(Vitest) {
  const { runFiles } = Vitest.prototype;
  Vitest.prototype.runFiles = async function (/** @type {unknown[]} */ specifications, /** @type {any[]} */ ...rest) {
    if (this.config.watch || this.mode === "benchmark") {
      emit([{ why_whole: "the command watches Vitest's tests, or runs its benchmarks" }]);
      return runFiles.call(this, specifications, ...rest);
    }
    prepare(this, specifications);
    const result = await runFiles.call(this, specifications, ...rest);
    this.state.getFiles().forEach(emitResults);
    emit([{ finished: true }]);
    return result;
  };
}

/**
 * Returns the class that Vitest exports only as a type.
 * @param {string} program
 */
async function findClass(program) {
  const manifest = createRequire(fs.realpathSync(program)).resolve("vitest/package.json");
  const folders = ["chunks", "vendor"].map((name) => path.join(path.dirname(manifest), "dist", name));
  for (const folder of folders.filter((candidate) => fs.existsSync(candidate))) {
    for (const name of fs.readdirSync(folder).filter((file) => /^cli-api.*\.js$/.test(file))) {
      const chunk = await import(pathToFileURL(path.join(folder, name)).href);
      const found = Object.values(chunk).find((value) => value?.name === "Vitest" && value.prototype?.runFiles);
      if (found) {
        return found;
      }
    }
  }
  return undefined;
}

/**
 * Hooks into the Vitest that a program starts. If that fails, the command runs whole.
 * @param {string} program
 */
async function attach(program) {
  if (selection.trace) {
    const tracer = require("../nodejs/tracer.cjs");
    tracer.start();
    tracer.ownAllScripts();
  }
  const Vitest = await findClass(program).catch(() => undefined);
  if (Vitest) {
    wrapRuns(Vitest);
    emit([{ loaded: true }]);
  }
}

module.exports = { attach };
