// Reads one piece of code: what it does, as a digest, and the names that it mentions.
//
// A function inside it is a piece of its own, and leaves only its name and the way in which it may be called.
const { createHash } = require("crypto");
const { isFunction, lastingWrites, unwrap } = require("./effects.cjs");
const { searches, specifierOf, takesByName } = require("./modules.cjs");
const { isNode } = require("./syntax.cjs");

/** @typedef {import("./syntax.cjs").Node} Node */
/** @typedef {import("./definitions.cjs").File} File */

/** These fields say where a node is, or how it is spelled. */
const LAYOUT = new Set(["start", "end", "loc", "range", "extra", "raw", "shorthand", "comments", "directive"]);
const TYPE_FIELDS = new Set([
  "typeAnnotation", "returnType", "typeParameters", "typeArguments", "superTypeArguments", "superTypeParameters",
  "implements", "predicate",
]);
const TYPE_DECLARATIONS = new Set([
  "TSTypeAliasDeclaration", "TSInterfaceDeclaration", "TSDeclareFunction", "TSDeclareMethod", "TSIndexSignature",
  "TypeAlias", "OpaqueType", "InterfaceDeclaration",
]);
/** The mention of code that holds a whole module, and so may read any name in it. */
const ANY_MODULE = ".*";

/** @param {Node} node */
function isOnlyType(node) {
  const isForTypes = node.importKind === "type" || node.exportKind === "type";
  return isForTypes || TYPE_DECLARATIONS.has(node.type) || Boolean(node.declare);
}

/**
 * Returns the name by which code may call a function, or else says where it stands.
 * @param {Node} fn
 * @param {Node | undefined} parent
 */
function nameOf(fn, parent) {
  const target = parent?.id ?? parent?.key ?? parent?.left;
  const name = target?.name ?? target?.property?.name ?? fn.id?.name;
  return name ?? `<given to ${parent?.callee?.name ?? parent?.callee?.property?.name ?? "other code"}>`;
}

/**
 * Returns what can be seen of a function without calling it.
 * @param {Node} fn
 */
function outlineOf(fn) {
  const firstOptional = fn.params.findIndex((/** @type {Node} */ part) => /^(Assignment|Rest)/.test(part.type));
  return [fn.type, fn.id?.name, fn.async, fn.generator, firstOptional < 0 ? fn.params.length : firstOptional].join();
}

class Reader {
  /**
   * @param {File} file
   * @param {string} name The name of the piece, with which those of its functions start. It may be empty.
   * @param {object} [options]
   * @param {boolean} [options.folds] Whether its functions are only parts of it.
   * @param {string} [options.className] The class whose methods its functions are.
   */
  constructor(file, name, { folds = false, className = "" } = {}) {
    this.file = file;
    this.name = name;
    this.folds = folds;
    this.className = className;
    /** @type {unknown[]} */
    this.parts = [];
    /** @type {Set<string>} */
    this.mentioned = new Set();
    /** @type {Set<string>} The functions to which it gives a callback. */
    this.givesCallbacksTo = new Set();
    /** @type {Node[]} The nodes around the one that is being read. */
    this.ancestors = [];
  }

  /** Returns the fields that the reading gives to a definition. */
  result() {
    const digest = createHash("sha1").update(this.parts.join("\0")).digest("base64").slice(0, 12);
    return { digest, mentions: [...this.mentioned], stores_in: this.file.isShared ? [...this.givesCallbacksTo] : [] };
  }

  /** @param {unknown} value */
  read(value) {
    if (Array.isArray(value)) {
      this.parts.push("[");
      value.forEach((element) => this.read(element));
      this.parts.push("]");
    } else if (isNode(value)) {
      this.readNode(this.file.hasDecorators ? value : unwrap(value));
    } else {
      this.parts.push(typeof value === "object" && !(value instanceof RegExp) ? JSON.stringify(value) : String(value));
    }
    return this;
  }

  /** @param {Node} node */
  readNode(node) {
    if (TYPE_DECLARATIONS.has(node.type)) {
      return;
    }
    if (isFunction(node) && this.isOwnPiece(node)) {
      this.readFunction(node);
      return;
    }
    this.noteNames(node);
    this.ancestors.push(node);
    for (const field in node) {
      // A decorator may be told the types of what it decorates.
      const isType = TYPE_FIELDS.has(field) && !this.file.hasDecorators;
      const isUnset = node[field] === undefined || (field !== "value" && (node[field] ?? false) === false);
      if (!LAYOUT.has(field) && !isType && !isUnset) {
        this.parts.push(field);
        this.read(node[field]);
      }
    }
    this.ancestors.pop();
    this.parts.push(";");
  }

  /**
   * A function is no piece of its own if it has no code that a source map could lead to, or if its text is used.
   * @param {Node} fn
   */
  isOwnPiece(fn) {
    const parent = this.ancestors.at(-1);
    const isEmpty = !fn.body || (fn.body.type === "BlockStatement" && fn.body.body.length === 0);
    const isText = parent?.type === "TemplateLiteral" || parent?.property?.name === "toString";
    return !this.folds && !isEmpty && !isText && !this.file.usedAsText.has(nameOf(fn, parent));
  }

  /** @param {Node} fn */
  readFunction(fn) {
    const parent = this.ancestors.at(-1);
    const isConstructor = parent?.kind === "constructor";
    // A constructor is called by its class's name.
    const shortName = (isConstructor && this.className) || nameOf(fn, parent);
    const isNamesake = shortName === this.name && !this.className;
    const name = this.name === "" || isNamesake ? shortName : `${this.name}.${shortName}`;

    const [start, end] = this.file.tree.spanOf(fn);
    const definition = this.file.add("function", name, {
      class: this.className, line: start.line, column: start.column, end_line: end.line, end_column: end.column,
    });
    const inner = new Reader(this.file, name);
    inner.ancestors.push(fn);
    Object.assign(definition, inner.read([fn.params, fn.body]).result());
    if (this.file.isShared) {
      const writes = lastingWrites(fn, isConstructor);
      Object.assign(definition, { writes, state: writes.length > 0 ? "global" : "" });
    }

    this.parts.push(name, definition.repeat, outlineOf(fn));
    if (shortName.startsWith("<")) {
      this.mentioned.add(shortName);
      this.givesCallbacksTo.add(parent?.callee?.name ?? parent?.callee?.property?.name ?? shortName);
    }
    if (this.file.hasDecorators) {
      this.read([fn.params.filter((/** @type {Node} */ part) => part.type !== "AssignmentPattern"), fn.returnType]);
    }
  }

  /** @param {Node} node */
  noteNames(node) {
    const parent = this.ancestors.at(-1);
    const isInPattern = this.ancestors.at(-2)?.type === "ObjectPattern";
    const isMember = parent?.property === node || (parent?.key === node && isInPattern);
    if (node.type === "Literal" && isMember) {
      this.mentioned.add(`.${node.value}`);
    } else if (node.type === "Identifier" || node.type === "JSXIdentifier") {
      this.noteIdentifier(node, parent, isMember);
    } else if (node.type === "JSXElement" || node.type === "JSXFragment") {
      this.file.jsxNames.forEach((name) => this.mentioned.add(name));
    }

    const specifier = specifierOf(node);
    if (specifier) {
      this.noteLoad(node, specifier);
    }
    this.file.searches ||= searches(node);
  }

  /**
   * @param {Node} node
   * @param {Node | undefined} parent
   * @param {boolean} isMember
   */
  noteIdentifier(node, parent, isMember) {
    if (isMember && !parent?.computed) {
      this.mentioned.add(`.${node.name}`);
    }
    const isLabel = (parent?.property === node || parent?.key === node) && !parent?.computed && !parent?.shorthand;
    // The name that a statement binds is no use of that name.
    const isBinding = parent?.id === node;
    if (isLabel || isBinding) {
      return;
    }
    this.mentioned.add(node.name);
    if (this.file.namespaces.has(node.name) && !takesByName(parent, node)) {
      this.mentioned.add(ANY_MODULE);
    }
  }

  /**
   * @param {Node} call
   * @param {Node} specifier
   */
  noteLoad(call, specifier) {
    const isAwaited = this.ancestors.at(-1)?.type === "AwaitExpression";
    const user = this.ancestors.at(isAwaited ? -2 : -1);
    const isPromise = !isAwaited && /^(then|catch)$/.test(user?.property?.name);
    // The uses of such a variable say what is taken from the module.
    const isNamespace = this.file.namespaces.has(user?.id?.name);
    if (isPromise || !(isNamespace || takesByName(user, call))) {
      this.mentioned.add(ANY_MODULE);
    }
    const mayBeAbsent = isPromise || this.ancestors.some((node) => node.type === "TryStatement");
    this.file.searches ||= specifier.type !== "Literal" || mayBeAbsent;
  }
}

module.exports = { Reader, isOnlyType, ANY_MODULE };
