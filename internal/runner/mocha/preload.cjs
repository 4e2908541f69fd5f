// Starts to trace before Mocha loads any of the project's code. Node.js loads this into each process of the command.
const { isMainThread } = require("worker_threads");
const { selection } = require("../nodejs/events.cjs");

/** Mocha starts itself again as cli.js if it is given options for Node.js. */
const PROGRAM = /[\\/](_?mocha(\.js)?|mocha[\\/]lib[\\/]cli[\\/]cli\.js)$/;

if (selection.trace && isMainThread && PROGRAM.test(process.argv[1] ?? "")) {
  const tracer = require("../nodejs/tracer.cjs");
  tracer.start({ repeats: true });
  tracer.begin("");
}
