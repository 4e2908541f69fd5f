// Stands in for actions/github-script, with the part of its interface that the action uses.
const fs = require('fs');

async function request(route, parameters) {
  const query = new URLSearchParams(parameters);
  const path = route.replace('GET ', '').replace(/\{(\w+)\}/g, (_, name) => {
    query.delete(name);
    return parameters[name];
  });
  const response = await fetch(`${process.env.GITHUB_API_URL}${path}?${query}`);
  if (!response.ok) {
    throw new Error(`status ${response.status}`);
  }
  if (response.headers.get('content-type') === 'application/zip') {
    return {data: await response.arrayBuffer()};
  }
  return {data: await response.json()};
}

const context = {
  repo: {owner: 'o', repo: 'r'},
  ref: process.env.GITHUB_REF,
  payload: {repository: {default_branch: 'main'}},
};
const core = {
  warning: (message) => console.log(`::warning::${message}`),
  setOutput: (name, value) => fs.appendFileSync(process.env.GITHUB_OUTPUT, `${name}=${value}\n`),
};
const AsyncFunction = (async () => {}).constructor;
const script = new AsyncFunction('github', 'context', 'core', 'require', process.env.INPUT_SCRIPT);
script({request}, context, core, require);
