// Divides a file into definitions: its functions, and the statements that run when it is loaded.
const { isFunction, isPure, lastingWrites, namesIn, unwrap } = require("./effects.cjs");
const { importedModule, specifierOf } = require("./modules.cjs");
const { ANY_MODULE, Reader, isOnlyType } = require("./reader.cjs");
const { walk } = require("./syntax.cjs");

/** @typedef {import("./syntax.cjs").Node} Node */
/** @typedef {{kind: string, name: string, repeat: number, [field: string]: any}} Definition */

/** A call of one of these holds tests. They run or are left out together, so its functions need not be told apart. */
const TEST_BLOCKS = /^[xf]?(describe|it|test|suite|context|specify)$/;
/** Outside any suite, these add a hook for the tests of every file in the process. */
const HOOKS = /^(before|after)(Each|All)?$|^(suiteSetup|suiteTeardown|setup|teardown)$/;
const GLOBAL_OBJECTS = /^(process|global|globalThis|window|\.prototype)$/;
/** These comments tell a compiler what to make of the code. */
const PRAGMAS = /@(jsx\w*)[ \t]+([^\s*]+)/g;

/**
 * Returns the name with which a chain of calls and members starts.
 * @param {Node | undefined} node
 * @returns {string}
 */
function rootName(node) {
  const inner = node?.callee ?? node?.object ?? node?.tag ?? node?.argument ?? node?.expression;
  return typeof inner === "object" ? rootName(inner) : (node?.name ?? "");
}

/** @param {Node} node A name in an import or an export, which may be a string. */
function nameIn(node) {
  return node.name ?? node.value;
}

/** One file while it is being divided. */
class File {
  /**
   * @param {string} path
   * @param {string} text
   * @param {import("./syntax.cjs").Tree} tree
   * @param {boolean} isShared
   */
  constructor(path, text, tree, isShared) {
    this.path = path;
    this.tree = tree;
    this.isShared = isShared;
    this.pragmas = Array.from(text.matchAll(PRAGMAS), ([, name, value]) => [name, value]);
    /** The names that JSX may be compiled to calls of. */
    this.jsxNames = ["React", "h", "Fragment", ...this.pragmas.map(([, value]) => value.split(".")[0])];
    /** @type {Definition[]} */
    this.definitions = [];
    /** @type {Map<string, number>} */
    this.counts = new Map();
    this.searches = false;
    this.hasDecorators = false;
    /** @type {Set<string>} The variables that hold a whole module. */
    this.namespaces = new Set();
    /** @type {Set<string>} The names of the functions whose text may be used. */
    this.usedAsText = new Set();
    /** @type {Set<string>} The names that statements have bound so far, other than by importing. */
    this.ownNames = new Set();
    for (const node of walk(tree.program)) {
      this.survey(node);
    }
  }

  /** @param {Node} node */
  survey(node) {
    const value = node.type === "VariableDeclarator" && node.init ? unwrap(node.init) : undefined;
    if (node.type === "ImportNamespaceSpecifier" || (value && specifierOf(value.argument ?? value))) {
      this.namespaces.add((node.local ?? node.id).name ?? "");
    }
    this.hasDecorators ||= node.type === "Decorator";
    const texts = node.type === "TemplateLiteral" ? [...node.expressions] : [];
    if (node.property?.name === "toString" || node.callee?.name === "String") {
      texts.push(node.object ?? node.arguments[0]);
    }
    texts.forEach((/** @type {Node | undefined} */ text) => this.usedAsText.add(text?.name ?? ""));
  }

  /**
   * @param {string} kind
   * @param {string} name
   * @param {object} fields
   * @returns {Definition}
   */
  add(kind, name, fields) {
    const repeat = this.counts.get(`${kind} ${name}`) ?? 0;
    this.counts.set(`${kind} ${name}`, repeat + 1);
    const definition = { kind, name, repeat, ...fields };
    this.definitions.push(definition);
    return definition;
  }

  /**
   * Adds a definition that runs when the file is loaded. One without a name is named after its digest.
   * @param {string} kind
   * @param {string} name
   * @param {Node} node
   * @param {{digest: string, [field: string]: unknown}} fields
   */
  addStatement(kind, name, node, fields) {
    const [start] = this.tree.spanOf({ ...node, params: [], body: node });
    return this.add(kind, name || fields.digest, { line: start.line, end_line: start.line, ...fields });
  }

  /** @param {Node} node */
  addDependency(node) {
    const specifier = node.source.value;
    const { digest } = new Reader(this, "").read([specifier, node.attributes ?? []]).result();
    return this.addStatement("dependency", specifier, node, { digest, loads: [importedModule(this.path, specifier)] });
  }

  /** @param {Node} node */
  addImports(node) {
    const dependency = this.addDependency(node);
    const names = [];
    for (const part of node.specifiers.filter((/** @type {Node} */ other) => !isOnlyType(other))) {
      const imported = part.type === "ImportDefaultSpecifier" ? "default" : part.imported && nameIn(part.imported);
      // An alias or a package's manifest may lead to any file, so the name counts in whichever has it.
      const mentions = imported ? [`.${imported}`] : [];
      const { digest } = new Reader(this, "").read([node.source.value, imported ?? "*"]).result();
      this.addStatement("import", part.local.name, part, { digest, mentions, binds: [part.local.name] });
      names.push(part.local.name);
    }
    dependency.names = node.specifiers.length > 0 ? names : undefined;
  }

  /** @param {Node} node An export that declares nothing. */
  addExports(node) {
    if (node.source) {
      this.addDependency(node);
    }
    const from = node.source?.value ?? "";
    /**
     * @param {string} name
     * @param {string[]} mentions
     */
    const addExport = (name, mentions, effect = "") => {
      const { digest } = new Reader(this, "").read([from, mentions]).result();
      this.addStatement("statement", `export ${name}`, node, { digest, mentions, effect, binds: [name] });
    };
    if (node.type === "ExportAllDeclaration") {
      return node.exported ? addExport(nameIn(node.exported), [ANY_MODULE]) : addExport("*", [], "loaders");
    }
    for (const part of node.specifiers.filter((/** @type {Node} */ other) => !isOnlyType(other))) {
      const local = part.local ? `${node.source ? "." : ""}${nameIn(part.local)}` : ANY_MODULE;
      addExport(nameIn(part.exported), [local]);
    }
  }

  /**
   * @param {Node} node
   * @param {string[]} names
   * @param {Node | null} value
   * @param {string} manner How it is declared and exported.
   */
  addVariable(node, names, value, manner) {
    const name = names.join(", ");
    const fields = new Reader(this, name).read([manner, node]).result();
    const hasEffect = !isPure(value, this.ownNames);
    const isAlias = value !== null && unwrap(value).type === "Identifier";
    // The result of a call may be a function with a cache.
    const state = this.isShared && hasEffect && !isAlias && !(value && specifierOf(value)) ? "global" : "";
    const effect = hasEffect ? "loaders" : "";
    this.addStatement("variable", name, node, { ...fields, binds: names, is_alias: isAlias, state, effect });
  }

  /**
   * @param {Node} node
   * @param {string[]} names
   * @param {string} manner
   */
  addClass(node, names, manner) {
    const [name] = names;
    const fields = new Reader(this, name, { className: name }).read([manner, node]).result();
    this.addStatement("class", name, node, { ...fields, binds: names });

    // These parts run when the class is made. A change in its base class reaches the users of its name.
    const parts = node.body.body.flatMap((/** @type {Node} */ member) => {
      const value = member.type === "StaticBlock" ? member : member.static && member.value;
      return [member.computed && member.key, value, ...(member.decorators ?? [])];
    });
    const active = [...parts, ...(node.decorators ?? [])].filter((part) => part && !isPure(part, this.ownNames));
    const base = node.superClass && rootName(node.superClass);
    if (base || active.length > 0) {
      const isDecorated = this.hasDecorators && active.length > 0;
      const making = new Reader(this, "", { folds: true }).read([base, active, isDecorated && fields.digest]).result();
      making.mentions.push(...(isDecorated ? fields.mentions : []));
      this.addStatement("statement", `making ${name}`, node, { ...making, effect: "loaders" });
    }
  }

  /**
   * Adds any other statement. Whoever loads the file may notice it.
   * @param {Node} node
   */
  addEffect(node) {
    const callee = node.type === "ExpressionStatement" ? rootName(node) : "";
    const fields = new Reader(this, "", { folds: TEST_BLOCKS.test(callee) }).read(node).result();
    const isExport = /^(module|exports)$/.test(rootName(node.expression?.left));
    const writes = this.isShared && !isExport ? lastingWrites(node, false) : [];
    const reach = { effect: "loaders", writes };
    if (this.isShared && (HOOKS.test(callee) || writes.some((name) => GLOBAL_OBJECTS.test(name)))) {
      reach.effect = "process";
      reach.writes.push("process.state");
    }
    this.addStatement("statement", "", node, { ...fields, ...reach, binds: node.id?.name ? [node.id.name] : [] });
  }

  /**
   * @param {Node} node
   * @param {"" | "named" | "default"} exported
   */
  addDeclaration(node, exported) {
    const names = [node.id?.name, exported === "default" && "default"].filter(Boolean);
    if (node.type === "VariableDeclaration") {
      for (const part of node.declarations) {
        this.addVariable(part, namesIn(part.id), part.init, `${exported} ${node.kind}`);
        namesIn(part.id).forEach((name) => this.ownNames.add(name));
      }
    } else if (node.type === "FunctionDeclaration" || (exported === "default" && isFunction(node))) {
      const reader = new Reader(this, "");
      reader.ancestors.push({ ...node, id: { name: names[0] } });
      this.addStatement("declaration", names[0], node, { ...reader.read([exported, node]).result(), binds: names });
    } else if (node.type === "ClassDeclaration") {
      this.addClass(node, names, exported);
    } else if (node.type === "TSEnumDeclaration") {
      this.addVariable(node, names, null, exported);
    } else if (exported === "default") {
      this.addVariable(node, ["default"], node, exported);
    } else {
      this.addEffect(node);
    }
    names.forEach((name) => this.ownNames.add(name));
  }

  /** @param {Node} node */
  addTopLevel(node) {
    if (isOnlyType(node) || isOnlyType(node.declaration ?? node) || node.type === "EmptyStatement") {
      return;
    }
    if (node.type === "ImportDeclaration") {
      this.addImports(node);
    } else if (node.type === "ExportDefaultDeclaration") {
      this.addDeclaration(unwrap(node.declaration), "default");
    } else if (node.type === "ExportNamedDeclaration" && node.declaration) {
      this.addDeclaration(node.declaration, "named");
    } else if (node.type.startsWith("Export")) {
      this.addExports(node);
    } else {
      this.addDeclaration(node, "");
    }
  }

  /** A compiler of TypeScript drops an import whose names are used only as types. Its module is then not loaded. */
  markUnusedImports() {
    const mentioned = new Set(this.definitions.flatMap((definition) => definition.mentions ?? []));
    for (const definition of this.definitions) {
      if (definition.names && !definition.names.some((/** @type {string} */ name) => mentioned.has(name))) {
        definition.digest += " unused";
      }
      delete definition.names;
    }
  }
}

/**
 * @param {string} path
 * @param {string} text
 * @param {import("./syntax.cjs").Tree} tree
 * @param {boolean} isShared
 */
function definitionsOf(path, text, tree, isShared) {
  const file = new File(path, text, tree, isShared);
  for (const statement of tree.program.body) {
    file.addTopLevel(statement);
  }
  if (file.pragmas.length > 0) {
    file.add("statement", "pragmas", { ...new Reader(file, "").read(file.pragmas).result(), effect: "loaders" });
  }
  file.markUnusedImports();
  return { definitions: file.definitions, searches: file.searches };
}

module.exports = { File, definitionsOf };
