// Reads what cisave has planned, and writes the events that the Go package internal/runner/plugin describes.
const { appendFileSync } = require("fs");
const path = require("path");

/** The session's temporary folder. */
const FOLDER = path.dirname(__dirname);
const MILLISECONDS_PER_SECOND = 1000;

/** @type {{root: string, run: string[], skip: string[], unknown: boolean, reorder: boolean, trace: boolean}} */
const selection = require(`${FOLDER}/selection.json`);
const ranks = new Map(selection.run.map((file, rank) => [file, rank]));
const skipped = new Set(selection.skip);

/** @param {object[]} events */
function emit(events) {
  const lines = events.map((event) => JSON.stringify(event) + "\n");
  try {
    appendFileSync(path.join(FOLDER, "results.jsonl"), lines.join(""));
  } catch {
    // A fault here must not fail the tests. cisave sees that results are missing.
  }
}

/**
 * Returns the event for a test that has ended. A runner tries a test again only if it has failed.
 * @param {string} file
 * @param {string} name
 * @param {"passed" | "failed" | "skipped"} outcome
 * @param {number} milliseconds
 * @param {number} [retries]
 */
function testEvent(file, name, outcome, milliseconds, retries = 0) {
  const attempts = [...Array(retries).fill("failed"), outcome];
  return { test: { file, name, attempts, seconds: milliseconds / MILLISECONDS_PER_SECOND } };
}

/** @param {string} file */
function runs(file) {
  return ranks.has(file) || (selection.unknown && !skipped.has(file));
}

/**
 * Reports the test files that the runner offers, and returns those that are to run, in order. Unknown files come last.
 * @template Test
 * @param {Test[]} tests
 * @param {(test: Test) => string} fileOf
 * @param {(test: Test) => boolean} [mustRun]
 */
function narrow(tests, fileOf, mustRun = () => false) {
  const kept = tests.filter((test) => runs(fileOf(test)) || mustRun(test));
  const keptFiles = new Set(kept.map(fileOf));
  emit(tests.map(fileOf).map((file) => ({ offered: { file, runs: keptFiles.has(file) } })));

  /** @param {Test} test */
  const rankOf = (test) => ranks.get(fileOf(test)) ?? ranks.size;
  return selection.reorder ? kept.sort((a, b) => rankOf(a) - rankOf(b)) : kept;
}

/**
 * Takes the plug-in out of an environment, so that the tests and their processes see the user's own.
 * @param {NodeJS.ProcessEnv} variables
 */
function withdrawFrom(variables) {
  /** @type {{option: string}} */
  const { option } = require(`${FOLDER}/preload.json`);
  const rest = (variables.NODE_OPTIONS ?? "").replace(option, "").trim();
  if (rest === "") {
    delete variables.NODE_OPTIONS;
  } else {
    variables.NODE_OPTIONS = rest;
  }
}

module.exports = { FOLDER, selection, emit, testEvent, runs, narrow, withdrawFrom };
