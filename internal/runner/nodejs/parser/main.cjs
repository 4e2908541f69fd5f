// Answers a request to parse files. The Go package internal/evidence/trace describes the result.
const { definitionsOf } = require("./definitions.cjs");
const { moduleName } = require("./modules.cjs");
const { Parsers } = require("./syntax.cjs");

/**
 * @param {object} request
 * @param {Record<string, string>} request.contents The files by path, in Base64.
 * @param {string[]} request.libraries The folders of packages in which to look for a parser.
 * @param {boolean} request.isShared Whether test files share their modules, so that the state in those matters.
 */
function answer({ contents, libraries, isShared }) {
  const parsers = new Parsers(libraries);
  /** @type {Record<string, object>} */
  const sources = {};
  for (const [file, encoded] of Object.entries(contents)) {
    const text = new TextDecoder().decode(Buffer.from(encoded ?? "", "base64"));
    try {
      const tree = parsers.parse(file, text);
      sources[file] = { module: moduleName(file), ...definitionsOf(file, text, tree, isShared) };
    } catch {
      // A change to a file that cannot be parsed counts as one to all of it.
    }
  }
  process.stdout.write(JSON.stringify(sources));
}

module.exports = { answer };
