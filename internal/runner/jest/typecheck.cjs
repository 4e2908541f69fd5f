// Has ts-jest check the types of the files that only left-out tests would load. It checks a file as it compiles it.
const { createRequire } = require("module");

/** @typedef {import("@jest/test-result").Test} Test */
/** @typedef {Test["context"]} Context */

const TYPESCRIPT = /\.[cm]?tsx?$/;

/** @param {Context["config"]} config */
function checksTypes(config) {
  return config.transform.some(([, transformer, options]) => {
    return transformer.includes("ts-jest") && options?.diagnostics !== false && !options?.isolatedModules;
  });
}

/**
 * Compiles some test files and all that they import, and throws the first error.
 * @param {Context} context
 * @param {string[]} testFiles
 */
async function compileAll(context, testFiles) {
  const { config, hasteFS, resolver } = context;
  const requireAsJest = createRequire(config.runner);
  const transformer = await requireAsJest("@jest/transform").createScriptTransformer(config);
  const files = new Set([...testFiles, ...config.setupFiles, ...config.setupFilesAfterEnv]);
  for (const file of files) {
    if (TYPESCRIPT.test(file)) {
      const supportsStaticESM = config.extensionsToTreatAsEsm.some((extension) => file.endsWith(extension));
      await transformer.transformAsync(file, { collectCoverage: false, supportsStaticESM });
    }
    for (const name of hasteFS.getDependencies(file) ?? []) {
      try {
        files.add(resolver.resolveStubModuleName(file, name, {}) ?? resolver.resolveModule(file, name));
      } catch {
        // It is a part of Node.js, or has only types.
      }
    }
  }
}

/**
 * Reports whether some tests would be free of errors in types. If that cannot be found out, the answer is no.
 * @param {Test[]} tests
 */
async function compiles(tests) {
  try {
    for (const context of new Set(tests.map((test) => test.context))) {
      const files = tests.filter((test) => test.context === context).map((test) => test.path);
      await compileAll(context, files);
    }
    return true;
  } catch {
    return false;
  }
}

module.exports = { checksTypes, compiles };
