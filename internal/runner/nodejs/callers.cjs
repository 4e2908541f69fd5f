// Tells by the stack whether a file or a variable is used for the tests, or by the runner to load them.
const { FOLDER, selection } = require("./events.cjs");
const { fileURLToPath } = require("url");
const path = require("path");

/** Each frame takes time to look at, and the nearest few tell nearly always. */
const NEAR = 8;
const FAR = 40;

/** These packages go through all the files of a project, whether any test uses them or not. */
const INDEXERS = /\/node_modules\/(jest-haste-map|@jest\/reporters)\//;
/** These find, compile and load modules. */
const LOADERS = new RegExp(
  "^node:internal/(modules|source_map)/|/node_modules/(jest-(runtime|resolve|runner|message-util)|@jest/transform|" +
    "source-map-support|vite-node|vitest/dist|vite/dist/node/module-runner)",
);
/** These call tests, so a library that they call directly is a test. */
const FRAMEWORKS = /\/node_modules\/(jest-circus|jest-jasmine2|@vitest\/runner|mocha\/lib\/runnable)/;

/**
 * Returns the path for a script's name, which may be a URL, and may have a query.
 * @param {string} name
 */
function pathOf(name) {
  const file = name.startsWith("file:") ? fileURLToPath(name) : name;
  return file.replace(/\?.*/, "");
}

/** @param {string} file */
function isInstalled(file) {
  return file.includes(`${path.sep}node_modules${path.sep}`);
}

/** @param {string} file */
function isInProject(file) {
  const folder = file + path.sep;
  return folder.startsWith(selection.root + path.sep) && !isInstalled(folder) && !folder.startsWith(FOLDER);
}

/**
 * @param {number} depth
 * @returns {NodeJS.CallSite[]}
 */
function frames(depth) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = (_error, sites) => sites;
  Error.stackTraceLimit = depth;
  /** @type {{stack: NodeJS.CallSite[]}} */
  const holder = { stack: [] };
  Error.captureStackTrace(holder);
  const sites = holder.stack;
  Error.prepareStackTrace = prepareStackTrace;
  Error.stackTraceLimit = stackTraceLimit;
  return Array.isArray(sites) ? sites : [];
}

/** @typedef {"tests" | "runner" | "index"} Purpose */

/** @type {Map<string, Purpose | undefined>} */
const purposes = new Map();

/**
 * Returns for whom a script works, if that is always the same.
 * @param {string} name
 */
function purposeOfScript(name) {
  if (!purposes.has(name)) {
    const file = pathOf(name);
    const portable = file.replaceAll("\\", "/");
    if (INDEXERS.test(portable)) {
      purposes.set(name, "index");
    } else if (isInProject(file) || FRAMEWORKS.test(portable)) {
      purposes.set(name, "tests");
    } else {
      purposes.set(name, LOADERS.test(portable) ? "runner" : undefined);
    }
  }
  return purposes.get(name);
}

/** @param {number} depth */
function purposeWithin(depth) {
  const found = frames(depth).map((site) => purposeOfScript(site.getFileName() ?? ""));
  return found.find(Boolean);
}

/**
 * Returns for whom the current call is made.
 * @param {boolean} isTesting Whether a test file is at work, which is then behind any call that shows no other cause.
 * @returns {Purpose}
 */
function purpose(isTesting) {
  return purposeWithin(NEAR) ?? purposeWithin(FAR) ?? (isTesting ? "tests" : "runner");
}

/** Reports whether Jest is loading a JSON module, which it reads again for each test file that imports it. */
function isLoadingJSON() {
  return frames(FAR).some((site) => site.getFunctionName() === "transformJson");
}

/** Reports whether the project's own code has made the current call, and not a library. */
function isCalledByProject() {
  const files = frames(NEAR).map((site) => pathOf(site.getFileName() ?? ""));
  const caller = files.find((file) => file !== "" && !file.startsWith(FOLDER));
  return caller !== undefined && isInProject(caller);
}

module.exports = { pathOf, isInstalled, isInProject, purpose, isLoadingJSON, isCalledByProject };
