// Records the files, the variables, the processes and the servers that are used.
const childProcess = require("child_process");
const fs = require("fs");
const { syncBuiltinESMExports } = require("module");
const net = require("net");
const os = require("os");
const path = require("path");
const { fileURLToPath } = require("url");
const workerThreads = require("worker_threads");
const { isCalledByProject, isInProject, isInstalled, isLoadingJSON, purpose } = require("./callers.cjs");
const { selection } = require("./events.cjs");

/**
 * An input has a kind, as in the Go package internal/evidence/trace, and a path or a name. Two more kinds are for
 * files that the runner has read for itself: "read" if that may matter to tests, and "indexed" if it cannot.
 * @typedef {{kind: string, path?: string, name?: string}} Input
 */

/** Looking at the stack is slow, and a library may read a variable in a loop. */
const LOOKS_PER_VARIABLE = 3;
/** What these hold is made by the run, or describes the machine at one moment. */
const TRANSIENT_FOLDERS = [os.tmpdir(), "/proc", "/sys", "/dev"].map((folder) => folder + path.sep);
const KINDS_BY_FUNCTION = {
  content: ["open", "readFile", "copyFile", "openAsBlob"],
  existence: ["access", "exists", "stat", "lstat", "readlink", "realpath"],
  listing: ["readdir", "opendir"],
  // Through these a test may get at any file below a folder.
  outside: ["cp", "glob", "link", "symlink"],
};
/** Tools keep their caches in hidden folders among the packages. pnpm keeps the packages themselves in one. */
const CACHE_FOLDER = /[\\/]node_modules[\\/]\.(?!pnpm|store|bun)/;
const THIS_MACHINE = /^(localhost|127\.[\d.]+|0\.0\.0\.0|::1?)$/;
const SPAWNERS = ["spawn", "spawnSync", "exec", "execSync", "execFile", "execFileSync", "fork"];

const state = {
  /** Whether a test file is at work. */
  isTesting: false,
  /** Whether that file has the process to itself. */
  isAlone: false,
  /** Whether the runner only goes through the files for a report. */
  isReporting: false,
  /** @type {Map<string, Input>} What the current test file has used. */
  ofTests: new Map(),
  /** @type {Map<string, Input>} What any test may depend on. */
  ofSession: new Map(),
  /** @type {Map<string, number>} */
  looks: new Map(),
  /** @type {net.Server[]} */
  servers: [],
};

/**
 * @param {Input} input
 * @param {boolean} [isOfTests]
 */
function record(input, isOfTests = state.isTesting) {
  const inputs = isOfTests ? state.ofTests : state.ofSession;
  inputs.set(`${input.kind} ${input.path} ${input.name}`, input);
}

/**
 * Has a function of an object tell its arguments to an observer first. The function keeps its properties.
 * @param {any} owner
 * @param {string} name
 * @param {(args: any[], receiver: any) => void} observe
 */
function watch(owner, name, observe) {
  if (typeof owner[name] !== "function") {
    return;
  }
  owner[name] = new Proxy(owner[name], {
    apply(original, receiver, args) {
      observe(args, receiver);
      return Reflect.apply(original, receiver, args);
    },
    construct(original, args, target) {
      observe(args, undefined);
      return Reflect.construct(original, args, target);
    },
  });
}

/**
 * Returns the absolute path that an argument names, or nothing for a file descriptor or a bad argument.
 * @param {unknown} argument
 */
function fileNamedBy(argument) {
  try {
    const isURL = typeof argument === "object" && argument !== null && "href" in argument;
    if (isURL) {
      return fileURLToPath(String(argument.href));
    }
    return typeof argument === "string" || Buffer.isBuffer(argument) ? path.resolve(String(argument)) : undefined;
  } catch {
    return undefined; // The function that was called reports the fault.
  }
}

/**
 * @param {string} kind
 * @param {any[]} args
 */
function noteFile(kind, [argument, options]) {
  const file = fileNamedBy(argument);
  if (file === undefined) {
    return;
  }
  const isOwn = isInProject(file);
  if (!isOwn && isInstalled(file)) {
    if (kind === "content" && !CACHE_FOLDER.test(file)) {
      record({ kind: "installed", path: file }, false);
    }
    return;
  }
  // A test may skip itself unless it finds a file on the machine. The folders above the project only lead to it.
  const mayMatter = kind === "content" || (kind === "existence" && !selection.root.startsWith(file));
  if (!isOwn && (!mayMatter || TRANSIENT_FOLDERS.some((folder) => (file + path.sep).startsWith(folder)))) {
    return;
  }

  const isLoadedAnew = file.endsWith(".snap") || (file.endsWith(".json") && (state.isAlone || isLoadingJSON()));
  const use = state.isReporting ? "index" : purpose(state.isTesting);
  if (use === "tests" || (state.isTesting && isLoadedAnew)) {
    const isAnyFile = kind === "outside" || options?.recursive;
    record(isAnyFile ? { kind: "outside" } : { kind, path: file });
  } else if (kind === "content" && isOwn) {
    record({ kind: use === "index" ? "indexed" : "read", path: file }, false);
  }
}

function noteProcess() {
  if (!state.isReporting && purpose(state.isTesting) === "tests") {
    record({ kind: "outside" });
  }
}

/**
 * A server of this process runs code that is traced, so connecting to it is no step outside.
 * @param {any[]} args
 */
function noteConnection(args) {
  const [target, host] = args.flat();
  const port = Number(target?.port ?? target);
  const isLocal = THIS_MACHINE.test(target?.host ?? (typeof host === "string" ? host : "localhost"));
  const isOwn = state.servers.some((server) => {
    const address = server.address();
    return typeof address === "string" ? address === (target?.path ?? target) : isLocal && address?.port === port;
  });
  if (!isOwn) {
    noteProcess();
  }
}

/** @param {string | symbol} name */
function noteVariable(name) {
  if (typeof name !== "string") {
    return;
  }
  const looks = state.looks.get(name) ?? 0;
  if (looks >= LOOKS_PER_VARIABLE) {
    return;
  }
  const isByProject = isCalledByProject();
  state.looks.set(name, isByProject ? LOOKS_PER_VARIABLE : looks + 1);
  if (isByProject) {
    record({ kind: "variable", name });
  } else if (name !== "*" && state.isTesting && (looks + 1 === LOOKS_PER_VARIABLE || purpose(true) === "tests")) {
    record({ kind: "setting", name });
  }
}

/**
 * Records the variables that are read through a process object, which may be a sandbox's copy.
 * @param {{env: NodeJS.ProcessEnv}} holder
 */
function watchVariables(holder) {
  holder.env = new Proxy(holder.env, {
    get(variables, name) {
      noteVariable(name);
      return Reflect.get(variables, name);
    },
    has(variables, name) {
      noteVariable(name);
      return Reflect.has(variables, name);
    },
    ownKeys(variables) {
      noteVariable("*");
      return Reflect.ownKeys(variables);
    },
    // Node.js refuses the definition of a property, to which an assignment through a proxy would lead.
    set: (variables, name, value) => Reflect.set(variables, name, value),
  });
}

function start() {
  for (const [kind, names] of Object.entries(KINDS_BY_FUNCTION)) {
    /** @param {any[]} args */
    const observe = (args) => noteFile(kind, args);
    for (const name of names) {
      watch(fs, name, observe);
      watch(fs, `${name}Sync`, observe);
      watch(fs.promises, name, observe);
    }
  }
  for (const name of SPAWNERS) {
    watch(childProcess, name, noteProcess);
  }
  // The forms of exec that return promises call the originals, but every child starts here.
  watch(childProcess.ChildProcess.prototype, "spawn", noteProcess);
  watch(workerThreads, "Worker", noteProcess);
  watch(net.Server.prototype, "listen", (_args, server) => state.servers.push(server));
  watch(net.Socket.prototype, "connect", noteConnection);
  watchVariables(process);
  syncBuiltinESMExports();
}

/**
 * Returns what has been recorded since the last call.
 * @param {Map<string, Input>} inputs
 */
function drain(inputs) {
  const taken = [...inputs.values()];
  inputs.clear();
  state.looks.clear();
  return taken;
}

module.exports = { state, start, record, watch, watchVariables, drain };
