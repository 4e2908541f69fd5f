// Leaves out Mocha's test files, and reports the results. Mocha calls this once it has loaded all the files, so
// whatever a file does as it loads is still done.
const { emit, narrow, selection, testEvent, withdrawFrom } = require("../nodejs/events.cjs");

/** @typedef {Pick<import("mocha").Runner, "on" | "suite" | "total" | "grepTotal">} PublicRunner */
/** @typedef {PublicRunner & {_delay?: boolean, _grep?: RegExp, isParallelMode(): boolean}} Runner */
/** @typedef {import("mocha").Suite | import("mocha").Test} Item */

/** @param {Item} item */
function fileOf(item) {
  return item.file ?? "";
}

/** @param {Runner} runner */
function report(runner) {
  /**
   * @param {any} test It may be a hook, which is reported only if it fails.
   * @param {"passed" | "failed" | "skipped"} outcome
   */
  const emitResult = (test, outcome) => {
    const retries = test.type === "test" ? test.currentRetry() : 0;
    emit([testEvent(test.file ?? "", test.fullTitle(), outcome, test.duration ?? 0, retries)]);
  };
  runner.on("pass", (test) => emitResult(test, "passed"));
  runner.on("fail", (test) => emitResult(test, "failed"));
  runner.on("pending", (test) => emitResult(test, "skipped"));
  runner.on("end", () => emit([{ finished: true }]));
}

/**
 * Charges each test file for what runs from its first suite or test until the next file's.
 * @param {Runner} runner
 */
function trace(runner) {
  const tracer = require("../nodejs/tracer.cjs");
  let current = "";
  /** @param {string} file */
  const switchTo = (file) => {
    if (file !== current) {
      tracer.save();
      tracer.begin(file);
      current = file;
    }
  };
  runner.on("suite", (suite) => switchTo(suite.root ? "" : fileOf(suite)));
  runner.on("test", (test) => switchTo(fileOf(test)));
  runner.on("hook", (hook) => {
    // The root's hooks for all tests belong to no file, wherever they are written.
    if (hook.parent?.root && hook.title.includes(' all" hook')) {
      switchTo("");
    }
  });
  runner.on("end", () => switchTo(""));
  process.prependListener("exit", () => tracer.save());
}

/** @param {Runner} runner */
function whyWhole(runner) {
  if (runner.isParallelMode()) {
    return "Mocha runs in parallel";
  }
  return runner._delay ? "Mocha's --delay is on" : "";
}

/** @this {Runner} */
exports.mochaGlobalSetup = function () {
  withdrawFrom(process.env);
  emit([{ loaded: true, why_whole: whyWhole(this) }]);
  report(this);
  if (whyWhole(this)) {
    return;
  }

  const root = /** @type {import("mocha").Suite & {hasOnly(): boolean}} */ (this.suite);
  const hasFocus = root.hasOnly();
  emit([{ incomplete: hasFocus, filters_by_name: String(this._grep) !== "/.*/" }]);
  const total = this.total;
  /** @param {Item} item */
  const mustRun = (item) => hasFocus || !item.file;
  root.tests = narrow(root.tests, fileOf, mustRun);
  root.suites = narrow(root.suites, fileOf, mustRun);
  this.total = this.grepTotal(root);
  // Mocha must not fail just because cisave has left every file out.
  if (this.total < total) {
    Object.assign(/** @type {any} */ (this)._opts ?? {}, { failZero: false });
  }
  if (selection.trace) {
    trace(this);
  }
};
