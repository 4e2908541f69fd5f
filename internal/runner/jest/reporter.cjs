// Tells cisave the results of a Jest run, file by file, since Jest may stop at the first failure.
const fs = require("fs");
const path = require("path");

/** @param {object[]} events */
function tell(events) {
  const lines = events.map((event) => JSON.stringify(event) + "\n");
  try {
    fs.appendFileSync(path.join(__dirname, "results.jsonl"), lines.join(""));
  } catch {
    // A fault here must not fail the tests. cisave sees that results are missing.
  }
}

/** @param {import("@jest/test-result").TestResult} result */
function testsOf({ testFilePath: file, testResults, testExecError, perfStats }) {
  // Loading a file often takes longer than its tests, so that time is shared among them.
  const inTests = testResults.reduce((sum, test) => sum + (test.duration ?? 0), 0);
  const overhead = Math.max(0, perfStats.end - perfStats.start - inTests) / testResults.length;
  const tests = testResults
    .filter((test) => test.status !== "todo") // It has no body that could fail.
    .map(({ fullName: name, status, duration, invocations }) => {
      const retries = Array(Math.max(0, (invocations ?? 1) - 1)).fill("failed");
      const outcome = status === "passed" || status === "failed" ? status : "skipped";
      return { file, name, attempts: [...retries, outcome], seconds: ((duration ?? 0) + overhead) / 1000 };
    });
  return testExecError ? [{ file, attempts: ["failed"] }, ...tests] : tests;
}

/** @param {import("@jest/test-result").TestResult} result */
function tellResult(result) {
  tell(testsOf(result).map((test) => ({ test })));
}

module.exports = class Reporter {
  static tell = tell;
  static tellResult = tellResult;

  /**
   * @param {import("@jest/test-result").Test} _test
   * @param {import("@jest/test-result").TestResult} result
   */
  onTestResult(_test, result) {
    tellResult(result);
  }
};
