// Turns a file into a syntax tree, with whichever parser the project has installed. All of them give ESTree's form.
const { SourceMap, createRequire } = require("module");
const path = require("path");

/** @typedef {{type: string, start: number, end: number, [field: string]: any}} Node */
/**
 * `spanOf` returns a function's first and last place in the file, from its parameters to just before its closing brace.
 * @typedef {{program: Node, spanOf: (fn: Node) => [Place, Place]}} Tree
 * @typedef {{line: number, column: number}} Place Lines count from one, and columns from zero.
 */

const TYPESCRIPT = /\.[cm]?tsx?$/;
/** Without an x in its extension, a file of TypeScript has no JSX. */
const WITHOUT_JSX = /\.[cm]?ts$/;

/**
 * @param {unknown} value
 * @returns {value is Node}
 */
function isNode(value) {
  return typeof value === "object" && value !== null && "type" in value;
}

/**
 * Yields a node and all the nodes in it.
 * @param {Node} root
 * @returns {Generator<Node>}
 */
function* walk(root) {
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    yield node;
    for (const field in node) {
      const value = node[field];
      if (Array.isArray(value)) {
        value.filter(isNode).forEach((child) => pending.push(child));
      } else if (isNode(value)) {
        pending.push(value);
      }
    }
  }
}

/**
 * Returns a function that gives the place of an offset in a text.
 * @param {string} text
 * @returns {(offset: number) => Place}
 */
function placesIn(text) {
  const lineStarts = [0, ...Array.from(text.matchAll(/\n/g), (match) => match.index + 1)];
  return (offset) => {
    let low = 0;
    for (let high = lineStarts.length; high - low > 1; ) {
      const middle = (low + high) >> 1;
      [low, high] = lineStarts[middle] <= offset ? [middle, high] : [low, middle];
    }
    return { line: low + 1, column: offset - lineStarts[low] };
  };
}

/**
 * @param {Node} program
 * @param {string} text
 * @returns {Tree}
 */
function directTree(program, text) {
  const placeOf = placesIn(text);
  return {
    program,
    spanOf({ params, body }) {
      const start = (params?.[0] ?? body).start;
      return [placeOf(start), placeOf(body.type === "BlockStatement" ? body.end - 1 : body.end)];
    },
  };
}

/**
 * Returns the tree of compiled code, with the places of the file that it was compiled from.
 * @param {string} code
 * @param {string} map
 * @returns {Tree}
 */
function mappedTree(code, map) {
  const placeOf = placesIn(code);
  const sourceMap = new SourceMap(JSON.parse(map));
  /** @param {Node} node */
  const originOf = (node) => {
    const { line, column } = placeOf(node.start);
    const entry = /** @type {Partial<import("module").SourceMapping>} */ (sourceMap.findEntry(line - 1, column));
    return { line: (entry.originalLine ?? 0) + 1, column: entry.originalColumn ?? 0 };
  };
  return {
    program: parseWithAcorn(code),
    spanOf({ params, body }) {
      const origins = [...(params ?? []), body].flatMap((part) => Array.from(walk(part), originOf));
      origins.sort((a, b) => a.line - b.line || a.column - b.column);
      const last = origins[origins.length - 1];
      return [origins[0], { line: last.line, column: last.column + 1 }];
    },
  };
}

/**
 * @param {string} text
 * @returns {Node}
 */
function parseWithAcorn(text) {
  // Node.js has this parser for its own use. It knows neither types nor JSX.
  const name = "internal/deps/acorn/acorn/dist/acorn";
  const options = { ecmaVersion: "latest", allowReturnOutsideFunction: true, allowHashBang: true };
  try {
    return require(name).parse(text, { ...options, sourceType: "module" });
  } catch {
    return require(name).parse(text, { ...options, sourceType: "script" });
  }
}

/** @param {string} file */
function languageOf(file) {
  if (!TYPESCRIPT.test(file)) {
    return "jsx";
  }
  return WITHOUT_JSX.test(file) ? "ts" : "tsx";
}

/**
 * How to parse a file with each package, the quickest first.
 * @type {Record<string, (library: any, file: string, text: string) => Tree>}
 */
const ADAPTERS = {
  "rolldown/parseAst": (oxc, file, text) => directTree(oxc.parseAst(text, { lang: languageOf(file) }), text),
  "@babel/parser"(babel, file, text) {
    const plugins = [["estree", { classFeatures: true }], "decorators-legacy", "decoratorAutoAccessors"];
    plugins.push(TYPESCRIPT.test(file) ? "typescript" : "flow", ...(WITHOUT_JSX.test(file) ? [] : ["jsx"]));
    const options = { plugins, sourceType: "unambiguous", attachComment: false, allowReturnOutsideFunction: true };
    return directTree(babel.parse(text, options).program, text);
  },
  acorn: (_library, _file, text) => directTree(parseWithAcorn(text), text),
  esbuild(esbuild, file, text) {
    const { code, map } = esbuild.transformSync(text, { loader: languageOf(file), sourcemap: true, target: "es2022" });
    return mappedTree(code, map);
  },
  typescript(typescript, file, text) {
    const compilerOptions = { target: "es2022", module: "esnext", jsx: "react", sourceMap: true, allowJs: true };
    const compiled = typescript.transpileModule(text, { fileName: file, compilerOptions });
    return mappedTree(compiled.outputText, compiled.sourceMapText);
  },
};

class Parsers {
  /** @param {string[]} folders The folders of packages. */
  constructor(folders) {
    // pnpm links only the project's own dependencies at the top, and all others in a hidden folder.
    const starts = folders.flatMap((folder) => [folder, path.join(folder, ".pnpm", "node_modules")]);
    this.loaders = starts.map((folder) => createRequire(folder));
    /** @type {Map<string, unknown>} */
    this.libraries = new Map([["acorn", {}]]);
  }

  /**
   * Returns a package, or nothing if it is not installed or does not load.
   * @param {string} name
   */
  library(name) {
    for (const load of this.libraries.has(name) ? [] : this.loaders) {
      try {
        this.libraries.set(name, load(name));
        break;
      } catch {
        this.libraries.set(name, undefined);
      }
    }
    return this.libraries.get(name);
  }

  /**
   * Throws if no parser accepts the file.
   * @param {string} file
   * @param {string} text
   */
  parse(file, text) {
    for (const [name, adapter] of Object.entries(ADAPTERS)) {
      const library = this.library(name);
      try {
        if (library) {
          return adapter(library, file, text);
        }
      } catch {
        // Another parser may know this syntax.
      }
    }
    throw new SyntaxError(file);
  }
}

module.exports = { Parsers, isNode, walk, placesIn };
