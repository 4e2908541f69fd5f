#!/usr/bin/env bash
# The shell steps of action.yml.
#
# Jobs only read caches, and upload their runs as artifacts. One last job writes
# the cache, so that no two race for a key and every shard is in it. GitHub keeps
# a pull request's cache to that pull request. The default branch also collects
# other runs' artifacts, but never a fork's.
set -euo pipefail

folder=$RUNNER_TEMP/cisave
store=$folder/history.db
cache=$GITHUB_WORKSPACE/.cisave/cache
export PATH=$PATH:$RUNNER_TEMP/cisave-bin

digest() { printf '%s\n' "$@" | git hash-object --stdin | cut -c1-16; }
key() { echo "cisave-$(digest "$GITHUB_WORKFLOW" "$1")-"; }

step_prepare() {
  case $STEP in
    run | decide | collect) ;;
    *) echo "cisave: step must be run, decide or collect" >&2 && exit 2 ;;
  esac
  if ! command -v cisave >/dev/null; then
    CGO_ENABLED=0 GOTOOLCHAIN=auto GOFLAGS='' GOOS='' GOARCH='' go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/cisave-bin/" ./cmd/cisave
  fi
  rm -rf "$folder" "$cache"
  mkdir -p "$folder"
  date -u +%Y-%m-%dT%H:%M:%SZ >"$folder/started"

  local own='' target=''
  # A shard follows its plan. The other events may run a fork's code in the default branch's name.
  if [[ -z $SHARD && $GITHUB_EVENT_NAME =~ ^(push|pull_request|merge_group|schedule|workflow_dispatch)$ ]]; then
    own=$(key "$GITHUB_REF")
    if [[ -n ${GITHUB_BASE_REF:-} && $STEP != collect ]]; then
      target=$(key "refs/heads/$GITHUB_BASE_REF")
    fi
  fi
  {
    echo "own=$own"
    echo "target=$target"
    echo "folder=$folder"
    echo "plan=cisave-plan-$(digest "$SUITE")"
    echo "runs=cisave-runs-$GITHUB_RUN_ATTEMPT-$(od -An -N8 -tx1 /dev/urandom | tr -d ' ')"
  } >>"$GITHUB_OUTPUT"
}

step_absorb() {
  [[ -d $cache ]] || return 0
  # The lost part may have held a failure.
  cisave history merge --history "$store" "$cache" || touch "$folder/unreadable"
  [[ ! -e $cache/collected ]] || mv "$cache/collected" "$folder/collected"
  rm -rf "$cache"
}

# The command and the flags are the workflow's own shell text, as under "run:".
cisave_with() {
  [[ ! -e $folder/unreadable ]] || export CISAVE=off
  cd "$CISAVE_DIRECTORY"
  eval "exec cisave $1 --history \"\$store\" --suite \"\$CISAVE_SUITE\" ${CISAVE_FLAGS//$'\n'/ } $2"
}

# shellcheck disable=SC2016 # cisave_with expands them.
step_decide() { cisave_with decide '--shards "$CISAVE_SHARDS" --out "$folder/plan.json" --format github'; }

# shellcheck disable=SC2016
step_run() {
  local plan='' command=${CISAVE_COMMAND%$'\n'}
  [[ -z $CISAVE_SHARD ]] || plan='--plan "$folder/plan.json" --shard "$CISAVE_SHARD"'
  # With more than one command, all of them are the suite.
  if [[ $command == *[\;\&\|\<\>$'\n']* || $command =~ ^[A-Za-z_][A-Za-z0-9_]*= ]]; then
    command='bash -eo pipefail -c "$CISAVE_COMMAND"'
  fi
  cisave_with run "$plan -- $command"
}

step_export() {
  [[ ! -e $store ]] || cisave history export --history "$store" --since "$(cat "$folder/started")" "$folder/runs.db" || true
}

# Each line is a run's ID, an artifact's ID and its name.
artifacts() {
  local repository=repos/$GITHUB_REPOSITORY/actions trusted
  local lines='select((.name | test("^cisave-runs-[0-9a-f-]+$")) and (.expired | not)) | "\(.workflow_run.id) \(.id) \(.name)"'
  gh api --paginate "$repository/runs/$GITHUB_RUN_ID/artifacts?per_page=100" | jq -r ".artifacts[] | $lines"
  [[ $GITHUB_REF == "refs/heads/$(jq -r .repository.default_branch "$GITHUB_EVENT_PATH")" ]] || return 0
  trusted=$(gh api "$repository/runs?per_page=100" |
    jq -c '[.workflow_runs[] | select(.head_repository.id == .repository.id and (.event | IN("push", "pull_request", "merge_group"))) | .id]')
  gh api "$repository/artifacts?per_page=100" | jq -r --argjson trusted "$trusted" ".artifacts[] | select(.workflow_run.id | IN(\$trusted[])) | $lines"
}

step_collect() {
  export GH_TOKEN=$CISAVE_TOKEN
  mkdir -p "$folder/runs" "$cache"
  touch "$folder/collected"
  artifacts >"$folder/artifacts" || echo "::warning::cisave could not list the artifacts; give this job the permission actions: read"
  while read -r run id name; do
    if ! grep -qx "$id" "$folder/collected" && gh run download "$run" --repo "$GITHUB_REPOSITORY" --name "$name" --dir "$folder/runs/$id"; then
      echo "$id" >>"$folder/collected"
    fi
  done < <(tr -d '\r' <"$folder/artifacts")
  cisave history merge --history "$store" "$folder/runs" || echo "::warning::cisave left out a store that it could not read"
  cisave history prune --history "$store"
  cisave history export --history "$store" "$cache/history.db"
  tail -n 2000 "$folder/collected" >"$cache/collected"
  cisave status --history "$store"
}

"step_$1"
