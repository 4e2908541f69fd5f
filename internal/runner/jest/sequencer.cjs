// Leaves out Jest's test files as cisave has planned. All else is left to the sequencer that Jest would have used.
const { pathToFileURL } = require("url");
const { FOLDER, emit, narrow, runs } = require("../nodejs/events.cjs");
const Reporter = require("./reporter.cjs");
const { checksTypes, compiles } = require("./typecheck.cjs");

// jest.go writes and describes this file.
/** @type {{sequencer: string, hasReporters: boolean}} */
const settings = require(`${FOLDER}/settings.json`);

/** @typedef {import("@jest/test-result").Test} Test */

/**
 * Loads a CommonJS or ES module, and returns its default export.
 * @param {string} file
 */
async function loadDefaultExport(file) {
  try {
    const loaded = require(file);
    return loaded.default ?? loaded;
  } catch (error) {
    const isESModule = String(error.code).startsWith("ERR_REQUIRE_");
    if (!isESModule) {
      throw error;
    }
    const imported = await import(pathToFileURL(file).href);
    return imported.default;
  }
}

module.exports = class Sequencer {
  /** @param {import("@jest/test-sequencer").TestSequencerOptions} [options] */
  constructor(options) {
    this.pendingOriginal = loadDefaultExport(settings.sequencer).then((Original) => new Original(options));

    // If reporters are configured, cisave's is added to them here. On the command line it would replace them.
    // Jest before 30 does not hand over its configuration, and the results are then taken at the end.
    this.reportsAtEnd = false;
    if (settings.hasReporters) {
      const reporters = options?.globalConfig?.reporters;
      if (reporters) {
        reporters.push([require.resolve("./reporter.cjs"), {}]);
      } else {
        this.reportsAtEnd = true;
      }
    }
  }

  /** @param {Test[]} tests */
  async sort(tests) {
    // Jest calls this before allFailedTests and cacheResults, which therefore need not wait.
    this.original = await this.pendingOriginal;
    /** @type {Test[]} */
    const sorted = await this.original.sort(tests);

    // Jest reports an error in types through the tests that load the file, so all of them run if there is one.
    const typed = sorted.filter((test) => checksTypes(test.context.config));
    const isSound = await compiles(typed.filter((test) => !runs(test.path)));
    const kept = narrow(sorted, (test) => test.path, () => !isSound);
    emit([{ finished: true, checks_code: typed.length > 0 }]);
    return kept;
  }

  /**
   * @param {Test[]} tests
   * @param {import("@jest/test-sequencer").ShardOptions} options
   */
  async shard(tests, options) {
    const original = await this.pendingOriginal;
    return original.shard(tests, options);
  }

  /** @param {Test[]} tests */
  allFailedTests(tests) {
    return this.original.allFailedTests(tests);
  }

  /**
   * @param {Test[]} tests
   * @param {import("@jest/test-result").AggregatedResult} results
   */
  cacheResults(tests, results) {
    if (this.reportsAtEnd) {
      results.testResults.forEach((result) => Reporter.emitResults(result));
    }
    return this.original.cacheResults(tests, results);
  }
};
