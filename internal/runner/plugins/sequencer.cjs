// Leaves out and orders Jest's test files as cisave has planned.
const fs = require("fs");
const path = require("path");
const selection = require("./selection.json");

module.exports = class {
  sort(tests) {
    if (tests.length === 0) {
      fs.appendFileSync(path.join(__dirname, "results.jsonl"), '{"none_found": true}\n');
    }
    const ranks = new Map(selection.run.map((file, rank) => [file, rank]));
    const skipped = new Set(selection.skip);
    const rank = (test) => ranks.get(test.path) ?? ranks.size;
    const kept = tests.filter((test) => ranks.has(test.path) || (selection.unknown && !skipped.has(test.path)));
    return selection.reorder ? kept.sort((a, b) => rank(a) - rank(b)) : kept;
  }

  cacheResults() {}
};
