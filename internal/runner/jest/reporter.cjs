// Reports the results of a Jest run to cisave file by file, since Jest may stop at the first failure.
// The Go package internal/runner/plugin describes the events.
const fs = require("fs");
const path = require("path");

/** @typedef {import("@jest/test-result").TestResult} FileResult */
/** @typedef {import("@jest/test-result").AssertionResult} CaseResult */

const MILLISECONDS_PER_SECOND = 1000;

/** @param {object[]} events */
function emit(events) {
  const lines = events.map((event) => JSON.stringify(event) + "\n");
  try {
    fs.appendFileSync(path.join(__dirname, "results.jsonl"), lines.join(""));
  } catch {
    // A fault here must not fail the tests. cisave sees that results are missing.
  }
}

/**
 * Returns the outcome of each attempt at a test. Jest tries a test again only if it has failed.
 * @param {CaseResult} test
 */
function attemptsOf(test) {
  const retries = Math.max(0, (test.invocations ?? 1) - 1);
  const ran = test.status === "passed" || test.status === "failed";
  const outcome = ran ? test.status : "skipped";
  return [...Array(retries).fill("failed"), outcome];
}

/**
 * Returns each test's share of the milliseconds that its file took outside the tests.
 * Loading a file often takes longer than running them.
 * @param {FileResult} result
 */
function overheadPerTest(result) {
  const total = result.perfStats.end - result.perfStats.start;
  const inTests = result.testResults.reduce((sum, test) => sum + (test.duration ?? 0), 0);
  return Math.max(0, total - inTests) / result.testResults.length;
}

/** @param {FileResult} result */
function emitResults(result) {
  const file = result.testFilePath;
  const events = [];
  // An error outside the tests, such as one in loading the file, counts as a failed test without a name.
  if (result.testExecError) {
    events.push({ test: { file, attempts: ["failed"] } });
  }

  const overhead = overheadPerTest(result);
  for (const test of result.testResults) {
    if (test.status === "todo") {
      continue; // It has no body that could fail.
    }
    const seconds = ((test.duration ?? 0) + overhead) / MILLISECONDS_PER_SECOND;
    events.push({ test: { file, name: test.fullName, attempts: attemptsOf(test), seconds } });
  }
  emit(events);
}

module.exports = class Reporter {
  // The sequencer uses these two.
  static emit = emit;
  static emitResults = emitResults;

  /**
   * @param {import("@jest/test-result").Test} _test
   * @param {FileResult} result
   */
  onTestResult(_test, result) {
    emitResults(result);
  }
};
