// Traces Jest. Node.js loads this into each process of the command, and it acts only in Jest's own.
const Module = require("module");
const { isMainThread } = require("worker_threads");
const { withdrawFrom } = require("../nodejs/events.cjs");

const MAIN_PROGRAM = /[\\/]jest(\.js)?$/;
const WORKER_PROGRAM = /[\\/]jest-worker[\\/]/;

/**
 * Returns a subclass of Jest's runtime, of which Jest makes one for each test file.
 * @param {any} Runtime
 */
function traced(Runtime) {
  const inputs = require("../nodejs/inputs.cjs");
  const tracer = require("../nodejs/tracer.cjs");
  return class extends Runtime {
    /** @param {any[]} args */
    constructor(...args) {
      super(...args);
      const [, environment, , , , , testPath] = args;
      this.cisaveFile = typeof testPath === "string" ? testPath : "";
      withdrawFrom(process.env);
      if (this.cisaveFile) {
        withdrawFrom(environment.global.process.env);
        inputs.watchVariables(environment.global.process);
        tracer.begin(this.cisaveFile);
      }
    }

    teardown() {
      if (this.cisaveFile) {
        tracer.useAsRunner(Object.keys(require.cache));
        tracer.end();
        this.cisaveFile = "";
      }
      super.teardown();
    }
  };
}

function traceRuntimes() {
  const loader = /** @type {any} */ (Module);
  const load = loader._load;
  /** @type {WeakMap<object, object>} */
  const replacements = new WeakMap();
  loader._load = function (/** @type {string} */ request, /** @type {unknown[]} */ ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (request !== "jest-runtime" || typeof loaded.default !== "function") {
      return loaded;
    }
    if (!replacements.has(loaded)) {
      replacements.set(loaded, { ...loaded, __esModule: true, default: traced(loaded.default) });
    }
    return replacements.get(loaded);
  };
}

const program = process.argv[1] ?? "";
const isMain = isMainThread && MAIN_PROGRAM.test(program);
if (isMain || !isMainThread || WORKER_PROGRAM.test(program)) {
  const tracer = require("../nodejs/tracer.cjs");
  if (!isMain) {
    withdrawFrom(process.env);
  }
  tracer.start({ hasSandboxes: true });
  tracer.begin("");
  process.prependListener("exit", () => tracer.save());
  traceRuntimes();
}
