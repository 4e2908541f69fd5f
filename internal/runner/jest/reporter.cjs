// Reports the results of a Jest run to cisave file by file, since Jest may stop at the first failure.
const { emit, testEvent } = require("../nodejs/events.cjs");

/** @typedef {import("@jest/test-result").TestResult} FileResult */
/** @typedef {import("@jest/test-result").AssertionResult} CaseResult */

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
    const outcome = test.status === "passed" || test.status === "failed" ? test.status : "skipped";
    const retries = Math.max(0, (test.invocations ?? 1) - 1);
    events.push(testEvent(file, test.fullName, outcome, (test.duration ?? 0) + overhead, retries));
  }
  emit(events);
}

module.exports = class Reporter {
  // The sequencer uses this.
  static emitResults = emitResults;

  /**
   * @param {import("@jest/test-result").Test} _test
   * @param {FileResult} result
   */
  onTestResult(_test, result) {
    emitResults(result);
  }
};
