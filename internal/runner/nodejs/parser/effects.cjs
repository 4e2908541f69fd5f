// Says what code may do besides giving a value.
const { walk } = require("./syntax.cjs");

/** @typedef {import("./syntax.cjs").Node} Node */

const FUNCTIONS = new Set(["FunctionDeclaration", "FunctionExpression", "ArrowFunctionExpression"]);
/** These only tell a type checker something about the expression in them. */
const WRAPPERS = new Set([
  "TSAsExpression", "TSSatisfiesExpression", "TSNonNullExpression", "TSTypeAssertion", "TSInstantiationExpression",
  "TypeCastExpression", "ParenthesizedExpression",
]);
/** Every environment has these, and calling them changes nothing else. */
const PURE_GLOBALS = new Set([
  "undefined", "NaN", "Infinity", "Symbol", "Map", "Set", "WeakMap", "WeakSet", "RegExp", "Number", "String",
  "Boolean", "BigInt", "Array", "Math", "Error",
]);
const PURE_OF_OBJECT = /^(freeze|keys|values|entries|fromEntries|create)$/;
const MUTATORS = /^(set|add|push|unshift|splice|delete|clear|pop|shift|sort|reverse|fill)$/;
const MUTATORS_OF_OBJECT = /^(assign|defineProperty|defineProperties|setPrototypeOf)$/;

/**
 * @param {Node} node
 * @returns {Node}
 */
function unwrap(node) {
  return WRAPPERS.has(node.type) ? unwrap(node.expression) : node;
}

/** @param {Node} callee */
function isPureCallee(callee) {
  const holder = callee.object?.name;
  return PURE_GLOBALS.has(callee.name ?? holder) || (holder === "Object" && PURE_OF_OBJECT.test(callee.property.name));
}

/**
 * Reports whether an expression has no effect, and cannot fail for one test file while it works for another.
 * An imported name can: it may be mocked, or be part of a cycle.
 * @param {Node | null} expression
 * @param {Set<string>} ownNames The names that the file itself defines.
 * @returns {boolean}
 */
function isPure(expression, ownNames) {
  if (!expression) {
    return true;
  }
  const node = unwrap(expression);
  /** @param {(Node | null)[]} parts */
  const arePure = (parts) => parts.every((part) => isPure(part, ownNames));
  switch (node.type) {
    case "Literal":
      return true;
    case "Identifier":
      return ownNames.has(node.name) || PURE_GLOBALS.has(node.name);
    case "TemplateLiteral":
      return arePure(node.expressions);
    case "ArrayExpression":
      return arePure(node.elements);
    case "ObjectExpression":
      return arePure(node.properties);
    case "Property":
      return arePure([node.computed ? node.key : null, node.value]);
    case "SpreadElement":
    case "UnaryExpression":
      return node.operator !== "delete" && arePure([node.argument]);
    case "BinaryExpression":
    case "LogicalExpression":
      return arePure([node.left, node.right]);
    case "ConditionalExpression":
      return arePure([node.test, node.consequent, node.alternate]);
    case "MemberExpression":
      return arePure([node.object, node.computed ? node.property : null]);
    case "CallExpression":
    case "NewExpression":
      return isPureCallee(node.callee) && arePure(node.arguments) && !node.arguments.some(isFunction);
    default:
      return isFunction(node);
  }
}

/** @param {Node} node */
function isFunction(node) {
  return FUNCTIONS.has(node.type);
}

/**
 * Returns what a node assigns to or changes in place, if anything. For an object that is changed, that is a member.
 * @param {Node} node
 * @returns {Node | undefined}
 */
function targetOf(node) {
  if (node.type === "AssignmentExpression") {
    return node.left;
  }
  if (node.type === "UpdateExpression" || node.operator === "delete") {
    return node.argument;
  }
  const method = node.type === "CallExpression" ? node.callee.property?.name : "";
  if (MUTATORS_OF_OBJECT.test(method) && node.arguments.length > 0) {
    return { ...node.callee, object: node.arguments[0], computed: true };
  }
  return MUTATORS.test(method) ? { ...node.callee, computed: true } : undefined;
}

/**
 * Returns the variables of a function that cannot lead to older state: for each, whether its object is new too.
 * @param {Node} code
 */
function localsOf(code) {
  /** @type {Map<string, boolean>} */
  const locals = new Map();
  for (const node of walk(code)) {
    const patterns = isFunction(node) ? node.params : [node.type === "VariableDeclarator" ? node.id : null];
    const isNew = /^(Array|Object|New)Expression$/.test(node.init?.type);
    for (const name of patterns.flatMap(namesIn)) {
      locals.set(name, isNew);
    }
  }
  return locals;
}

/**
 * Returns the names that a pattern binds.
 * @param {Node | null} pattern
 * @returns {string[]}
 */
function namesIn(pattern) {
  if (!pattern || pattern.type === "Identifier") {
    return pattern ? [pattern.name] : [];
  }
  const parts = pattern.properties ?? pattern.elements ?? [pattern.value ?? pattern.left ?? pattern.argument ?? null];
  return parts.flatMap(namesIn);
}

/**
 * Returns, as mentions, the names through which others can see what some code changes.
 * @param {Node} code
 * @param {boolean} isConstructor Whether `this` is a new object.
 */
function lastingWrites(code, isConstructor) {
  const locals = localsOf(code);
  /** @type {Set<string>} */
  const writes = new Set();
  for (const node of walk(code)) {
    const target = targetOf(node);
    if (!target) {
      continue;
    }
    const members = [];
    let root = unwrap(target);
    for (; root.type === "MemberExpression"; root = unwrap(root.object)) {
      members.push(root.computed ? "" : `.${root.property.name}`);
    }
    const isLocal = members.length === 0 ? locals.has(root.name) : locals.get(root.name);
    if (!isLocal && !(isConstructor && root.type === "ThisExpression")) {
      [root.name ?? "this", ...members].filter(Boolean).forEach((name) => writes.add(name));
    }
  }
  return [...writes];
}

module.exports = { unwrap, isPure, isFunction, namesIn, lastingWrites };
