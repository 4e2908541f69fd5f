// Narrows and traces the test runner of Node.js, which starts a process for each test file.
const { createHook } = require("async_hooks");
const { isMainThread } = require("worker_threads");
const { emit, narrow, selection, testEvent, withdrawFrom } = require("../nodejs/events.cjs");

/**
 * The runner's own object for a test, a suite or a hook. Only its reporters have a public form of the results,
 * and naming one would replace the user's.
 * @typedef {object} Test
 * @property {string} name
 * @property {Test | null} parent
 * @property {boolean} passed
 * @property {boolean} skipped
 * @property {boolean} isTodo
 */

/** @param {Test} test */
function fullName(test) {
  const names = [];
  for (let part = test; part.parent; part = part.parent) {
    names.unshift(part.name);
  }
  return names.join(" > ");
}

/** @param {Test} test */
function outcomeOf(test) {
  if (test.skipped) {
    return "skipped";
  }
  return test.passed ? "passed" : "failed";
}

/** @param {string} file */
function reportAtExit(file) {
  /** @type {Test[]} */
  const made = [];
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type === "Test") {
        made.push(/** @type {Test} */ (resource));
      }
    },
  });
  hook.enable();

  process.on("exit", (code) => {
    const isCase = (/** @type {Test} */ test) => test.constructor.name === "Test" || test.skipped;
    const tests = made.filter((test) => test.parent && !test.isTodo && isCase(test));
    const milliseconds = performance.now() / Math.max(tests.length, 1);
    const events = tests.map((test) => testEvent(file, fullName(test), outcomeOf(test), milliseconds));
    // A file is a test itself, which passes if its process does.
    if (tests.length === 0 || (code !== 0 && tests.every((test) => test.passed))) {
      events.push(testEvent(file, "", code === 0 ? "passed" : "failed", milliseconds));
    }
    emit(events);
  });
}

/** @param {string} file */
function runOrLeaveOut(file) {
  withdrawFrom(process.env);
  emit([{ loaded: true, finished: true }]);
  if (narrow([file], String).length === 0) {
    process.exit(0);
  }
  reportAtExit(file);
  if (selection.trace) {
    const tracer = require("../nodejs/tracer.cjs");
    require("../nodejs/inputs.cjs").state.isAlone = true;
    tracer.start();
    tracer.begin(file);
    process.prependListener("exit", () => tracer.save());
  }
}

if (isMainThread && process.env.NODE_TEST_CONTEXT && process.argv[1]) {
  runOrLeaveOut(process.argv[1]);
}
