// Leaves out Jest's test files as cisave has planned. Everything else is left to the sequencer that Jest would have used.
const { pathToFileURL } = require("url");
const Reporter = require("./reporter.cjs");

// cisave writes these two files for each run.
/** @type {{run: string[], skip: string[], unknown: boolean, reorder: boolean}} */
const selection = require(`${__dirname}/selection.json`);
/** @type {{sequencer: string, hasReporters: boolean}} */
const settings = require(`${__dirname}/settings.json`);

/** @typedef {import("@jest/test-result").Test} Test */

/** @param {string} file */
async function defaultExport(file) {
  try {
    const loaded = require(file);
    return loaded.default ?? loaded;
  } catch (error) {
    if (!String(error.code).startsWith("ERR_REQUIRE_")) {
      throw error;
    }
    return (await import(pathToFileURL(file).href)).default;
  }
}

module.exports = class Sequencer {
  /** @param {import("@jest/test-sequencer").TestSequencerOptions} [options] */
  constructor(options) {
    this.original = defaultExport(settings.sequencer).then((Original) => new Original(options));
    // On the command line, our reporter would replace those that are configured.
    const configured = settings.hasReporters ? options?.globalConfig?.reporters : undefined;
    configured?.push([require.resolve("./reporter.cjs"), {}]);
    // Jest before 30 does not hand over its configuration. The results are then taken at the end.
    this.lacksReporter = settings.hasReporters && !configured;
  }

  /** @param {Test[]} tests */
  async sort(tests) {
    this.loaded = await this.original;
    /** @type {Test[]} */
    const sorted = await this.loaded.sort(tests);
    const ranks = new Map(selection.run.map((file, rank) => [file, rank]));
    const skipped = new Set(selection.skip);
    const runs = (/** @type {Test} */ test) => ranks.has(test.path) || (selection.unknown && !skipped.has(test.path));
    const rank = (/** @type {Test} */ test) => ranks.get(test.path) ?? ranks.size;

    const offers = sorted.map((test) => ({ offered: { file: test.path, runs: runs(test) } }));
    Reporter.tell([...offers, { finished: true }]);
    const kept = sorted.filter(runs);
    return selection.reorder ? kept.sort((a, b) => rank(a) - rank(b)) : kept;
  }

  /**
   * @param {Test[]} tests
   * @param {import("@jest/test-sequencer").ShardOptions} options
   */
  async shard(tests, options) {
    return (await this.original).shard(tests, options);
  }

  /** @param {Test[]} tests */
  allFailedTests(tests) {
    return this.loaded.allFailedTests(tests);
  }

  /**
   * @param {Test[]} tests
   * @param {import("@jest/test-result").AggregatedResult} results
   */
  cacheResults(tests, results) {
    if (this.lacksReporter) {
      results.testResults.forEach((result) => Reporter.tellResult(result));
    }
    return this.loaded.cacheResults(tests, results);
  }
};
