// Tells cisave the results of a Jest run.
const fs = require("fs");
const path = require("path");

function* attempts({ testFilePath: file, testResults, testExecError, perfStats }) {
  if (testExecError) {
    yield { file, outcome: "failed" };
  }
  // Loading a file often takes longer than its tests, so that time is shared among them.
  const inTests = testResults.reduce((sum, test) => sum + (test.duration ?? 0), 0);
  const overhead = Math.max(0, perfStats.end - perfStats.start - inTests) / testResults.length;
  for (const { fullName: name, status, duration, invocations } of testResults) {
    for (let retry = 1; retry < invocations; retry++) {
      yield { file, name, outcome: "failed" };
    }
    const outcome = status === "passed" || status === "failed" ? status : "skipped";
    yield { file, name, outcome, seconds: ((duration ?? 0) + overhead) / 1000 };
  }
}

module.exports = (results) => {
  for (const file of results.testResults) {
    const lines = Array.from(attempts(file), (attempt) => JSON.stringify(attempt) + "\n");
    fs.appendFileSync(path.join(__dirname, "results.jsonl"), lines.join(""));
  }
  return results;
};
