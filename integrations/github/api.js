// Makes the action's requests to GitHub's REST API. It runs under actions/github-script, which
// brings its own Node.js and knows the server's address, so the runner needs neither gh nor jq.
const fs = require('fs');
const path = require('path');
const zlib = require('zlib');

const pageSize = 100;
const maxPages = 10;
// Each run costs two of the 1,000 requests that the token may make in an hour.
// Any further runs are left to the next "collect".
const maxRuns = 100;
// Under other events, a run in this repository may have executed a fork's code.
const trustedEvents = ['push', 'pull_request', 'merge_group'];

// These types are the parts of github-script's and the API's that are used here.
/** @typedef {{repo: {owner: string, repo: string}, ref: string, payload: Payload}} Context */
/** @typedef {{repository?: {default_branch: string}}} Payload */
/** @typedef {{warning(message: string): void, setOutput(name: string, value: string): void}} Core */
/** @typedef {{request(route: string, parameters: object): Promise<{data: any}>}} GitHub */
/** @typedef {(route: string, parameters: object) => Promise<any>} Get */
/** @typedef {{id: number, repository_id?: number, head_repository_id?: number}} Run */
/** @typedef {{id: number, expired: boolean, workflow_run: Run}} Artifact */
/** @typedef {{github: GitHub, context: Context, core: Core}} Script */

/**
 * @param {Script} script
 * @returns {Get}
 */
function connect({github, context}) {
  return async function (route, parameters) {
    const response = await github.request(`GET /repos/{owner}/{repo}/actions/${route}`, {
      ...context.repo,
      ...parameters,
    });
    return response.data;
  };
}

/**
 * Downloads the records of the workflow runs that have tested the files that are checked out.
 * It keeps all of them or none, since the one that is missing may be a failure.
 * @param {Script} script
 */
exports.downloadSameFiles = async function (script) {
  const get = connect(script);
  const folder = path.join(/** @type {string} */ (process.env.FOLDER), 'same-files');
  try {
    /** @type {{artifacts: Artifact[]}} */
    const listing = await get('artifacts', {name: process.env.ARTIFACT, per_page: pageSize, page: 1});
    fs.mkdirSync(folder);
    for (const artifact of listing.artifacts.filter((artifact) => !artifact.expired && !isFromFork(artifact))) {
      await downloadIfTrusted(get, artifact, folder);
    }
  } catch (error) {
    fs.rmSync(folder, {recursive: true, force: true});
    script.core.warning(`cisave: ${error.message}; to reuse a pull request's pass, give the job "actions: read"`);
  }
};

/**
 * Does the requests of the step "collect".
 * @param {Script} script
 */
exports.collect = async function (script) {
  const {context, core} = script;
  const get = connect(script);
  try {
    if (!process.env.RESTORED) {
      await checkForCache(get, context, core);
    }
    if (context.ref === `refs/heads/${context.payload.repository?.default_branch}`) {
      await downloadOtherRuns(get, core);
    }
  } catch (error) {
    core.warning(`cisave: GitHub's API failed: ${error.message}; the job needs the permission "actions: read"`);
  }
};

/**
 * Finds out why no cache was restored. It sets the output "first" if none exists, and warns otherwise.
 * @param {Get} get
 * @param {Context} context
 * @param {Core} core
 */
async function checkForCache(get, context, core) {
  const listing = await get('caches', {key: process.env.PREFIX, ref: context.ref});
  if (listing.actions_caches.length === 0) {
    core.setOutput('first', 'true');
    return;
  }
  const key = listing.actions_caches[0].key;
  core.warning(`cisave: the cache ${key} was not restored; if that happens in every run, delete it`);
}

/**
 * Downloads the records that other workflow runs have shared, and appends each artifact's ID to the file
 * "collected". An artifact whose download fails is not listed there, so the next "collect" tries it again.
 * @param {Get} get
 * @param {Core} core
 */
async function downloadOtherRuns(get, core) {
  const folder = /** @type {string} */ (process.env.FOLDER);
  const collected = readLines(path.join(folder, 'own', 'collected'));
  const artifacts = await listSharedArtifacts(get);
  const wanted = artifacts.filter((artifact) => !isFromFork(artifact) && !collected.has(String(artifact.id)));

  fs.mkdirSync(path.join(folder, 'others'), {recursive: true});
  for (const artifact of wanted.slice(0, maxRuns)) {
    try {
      await downloadIfTrusted(get, artifact, path.join(folder, 'others'));
      fs.appendFileSync(path.join(folder, 'collected'), `${artifact.id}\n`);
    } catch (error) {
      core.warning(`cisave: the records of run ${artifact.workflow_run.id} were not downloaded: ${error.message}`);
    }
  }
}

/**
 * Writes an artifact's store to a folder, unless the event of its run is one under which a fork's code may run.
 * @param {Get} get
 * @param {Artifact} artifact
 * @param {string} folder
 */
async function downloadIfTrusted(get, artifact, folder) {
  const run = await get('runs/{run_id}', {run_id: artifact.workflow_run.id});
  if (trustedEvents.includes(run.event)) {
    const archive = await get('artifacts/{artifact_id}/zip', {artifact_id: artifact.id});
    fs.writeFileSync(path.join(folder, `${artifact.id}.db`), unzipOnlyFile(Buffer.from(archive)));
  }
}

/**
 * Returns the shared artifacts that have not expired. The API lists the newest first, so a page that
 * has an expired artifact is the last one needed.
 * @param {Get} get
 */
async function listSharedArtifacts(get) {
  const artifacts = [];
  for (let page = 1; page <= maxPages; page++) {
    /** @type {{artifacts: Artifact[]}} */
    const listing = await get('artifacts', {name: 'cisave-shared', per_page: pageSize, page});
    const alive = listing.artifacts.filter((artifact) => !artifact.expired);
    artifacts.push(...alive);
    if (alive.length < pageSize) {
      break;
    }
  }
  return artifacts;
}

/** @param {Artifact} artifact */
function isFromFork(artifact) {
  const run = artifact.workflow_run;
  return !run?.repository_id || run.head_repository_id !== run.repository_id;
}

/** @param {string} file */
function readLines(file) {
  if (!fs.existsSync(file)) {
    return new Set();
  }
  return new Set(fs.readFileSync(file, 'utf8').split('\n'));
}

/**
 * Reads a zip archive of one file, since a runner may have no unzip.
 * The archive starts with the file's header: a fixed part, the file's name, and an extra field.
 * The deflated data follows, and marks its own end.
 * @param {Buffer} archive
 */
function unzipOnlyFile(archive) {
  const deflate = 8;
  const fixedHeaderSize = 30;
  const offsets = {compression: 8, nameLength: 26, extraLength: 28};

  if (archive.readUInt16LE(offsets.compression) !== deflate) {
    throw new Error('the artifact is not a deflated zip archive');
  }
  const nameLength = archive.readUInt16LE(offsets.nameLength);
  const extraLength = archive.readUInt16LE(offsets.extraLength);
  const start = fixedHeaderSize + nameLength + extraLength;
  return zlib.inflateRawSync(archive.subarray(start));
}
