// Node.js loads this into each process of the command, and it acts only in Vitest's own.
const Module = require("module");
const { isMainThread } = require("worker_threads");
const { selection, withdrawFrom } = require("../nodejs/events.cjs");

const MAIN_PROGRAM = /[\\/]vitest(\.mjs)?$/;
const WORKER_PROGRAM = /[\\/](vitest[\\/]dist[\\/]workers|tinypool[\\/]dist)[\\/]/;

const program = process.argv[1] ?? "";
if (isMainThread && MAIN_PROGRAM.test(program)) {
  // Vitest's classes are in ES modules, which can only be loaded asynchronously. So its own start has to wait.
  const { runMain } = Module;
  Module.runMain = (...args) => {
    const attaching = require("./controller.cjs").attach(program);
    attaching.finally(() => runMain(...args));
  };
} else if (!isMainThread || WORKER_PROGRAM.test(program)) {
  withdrawFrom(process.env);
  if (selection.trace) {
    require("./worker.cjs").start();
  }
}
