// Knows how one module names and holds another.
const path = require("path");

/** @typedef {import("./syntax.cjs").Node} Node */

/** These functions of the runners return a module. */
const MODULE_GETTERS = /^(require|import)(Actual|Mock|Original)$/;

/**
 * Returns the last part of the name by which a file is imported. nodejs.go has the same rule.
 * @param {string} file
 */
function moduleName(file) {
  const [name] = path.posix.basename(file).split(".");
  return name === "index" ? path.posix.basename(path.posix.dirname(file)).split(".")[0] : name;
}

/**
 * Returns the name of the module that a file imports.
 * @param {string} file
 * @param {string} specifier
 */
function importedModule(file, specifier) {
  return moduleName(specifier.startsWith(".") ? path.posix.join(path.posix.dirname(file), specifier) : specifier);
}

/**
 * Returns the argument that names the module, if an expression loads one.
 * @param {Node} node
 * @returns {Node | undefined}
 */
function specifierOf(node) {
  if (node.type === "ImportExpression") {
    return node.source;
  }
  if (node.type !== "CallExpression") {
    return undefined;
  }
  const { callee } = node;
  const loads = callee.type === "Import" || callee.name === "require" || MODULE_GETTERS.test(callee.property?.name);
  return loads ? node.arguments[0] : undefined;
}

/**
 * Reports whether a node finds files by a pattern, or asks whether a module exists.
 * @param {Node} node
 */
function searches(node) {
  if (node.type !== "MemberExpression") {
    return false;
  }
  const isOfLoader = node.object.type === "MetaProperty" || node.object.name === "require";
  return isOfLoader && /^(glob|globEager|context|resolve)$/.test(node.property.name);
}

/**
 * Reports whether a node takes only named members from a module that is one of its parts.
 * @param {Node | undefined} user
 * @param {Node} module
 */
function takesByName(user, module) {
  switch (user?.type) {
    case "MemberExpression":
    case "JSXMemberExpression":
      return !user.computed || user.property.type === "Literal";
    case "CallExpression":
    case "NewExpression":
      return user.callee === module;
    case "VariableDeclarator":
      return user.id === module || Boolean(user.id.properties?.every(isNamedProperty));
    case "ExpressionStatement":
      return true;
    default:
      return false;
  }
}

/** @param {Node} property */
function isNamedProperty(property) {
  return property.type === "Property" && !property.computed;
}

module.exports = { moduleName, importedModule, specifierOf, searches, takesByName };
