// Hands a test runner on Node.js over to cisave. Node.js loads this into each process of a wrapper.
const { isMainThread } = require("worker_threads");

const RUNNER = /[\\/](jest|vitest|_?mocha)(\.m?js)?$/;

// A process that has a channel to its parent could not pass that on.
if (isMainThread && !process.send && RUNNER.test(process.argv[1] ?? "")) {
  const [cisave, ...words] = require("fs").readFileSync(`${__dirname}/inner.txt`, "utf8").split("\0");
  const command = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const { status, signal } = require("child_process").spawnSync(cisave, [...words, ...command], { stdio: "inherit" });
  if (signal) {
    process.kill(process.pid, signal);
  }
  // Without a status, cisave could not be started, and the runner goes on by itself.
  if (status !== null) {
    process.exit(status);
  }
}
