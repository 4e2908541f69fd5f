// Leaves out Jest's test files as cisave has planned. All else is left to the sequencer that Jest would have used.
const { pathToFileURL } = require("url");
const Reporter = require("./reporter.cjs");

// cisave writes these two files for each run. The Go package internal/runner/plugin describes the first, and jest.go
// the second.
/** @type {{run: string[], skip: string[], unknown: boolean, reorder: boolean}} */
const selection = require(`${__dirname}/selection.json`);
/** @type {{sequencer: string, hasReporters: boolean}} */
const settings = require(`${__dirname}/settings.json`);

/** @typedef {import("@jest/test-result").Test} Test */

const ranks = new Map(selection.run.map((file, rank) => [file, rank]));
const skipped = new Set(selection.skip);

/** @param {Test} test */
function runs(test) {
  return ranks.has(test.path) || (selection.unknown && !skipped.has(test.path));
}

/**
 * Returns the position of a test file in the selection. Unknown files come last.
 * @param {Test} test
 */
function rankOf(test) {
  return ranks.get(test.path) ?? ranks.size;
}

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

    const offers = sorted.map((test) => ({ offered: { file: test.path, runs: runs(test) } }));
    Reporter.emit([...offers, { finished: true }]);

    const kept = sorted.filter(runs);
    if (selection.reorder) {
      kept.sort((a, b) => rankOf(a) - rankOf(b));
    }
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
