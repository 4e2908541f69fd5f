# shellcheck shell=sh
# Names the caches and artifacts of this job, and downloads or builds cisave unless it is there.
. "$GITHUB_ACTION_PATH/integrations/github/common.sh"
. "$GITHUB_ACTION_PATH/integrations/github/release.sh"

sha1() {
  if command -v sha1sum >/dev/null; then
    sha1sum
  else
    shasum
  fi
}

# digest hashes its arguments as git hashes a blob in a SHA-1 repository, which is how existing
# caches are named. Git itself would use the checkout's hash function, and "collect" has no checkout.
digest() {
  size=$(printf '%s\n' "$@" | wc -c)
  {
    printf 'blob %d\000' "$((size))"
    printf '%s\n' "$@"
  } | sha1 | cut -c1-16
}

# suite_digest prints a name that differs between the workflow's suites. A plan and its shards get the same one.
suite_digest() {
  if [ "$CISAVE_STEP" = decide ] || [ -n "$CISAVE_SHARD" ]; then
    digest "$CISAVE_SUITE"
  elif [ -n "$CISAVE_SUITE" ]; then
    digest "$CISAVE_SUITE" "$CISAVE_MATRIX"
  else
    digest "$GITHUB_JOB" "$GITHUB_ACTION" "$CISAVE_MATRIX" "$CISAVE_COMMAND" "$CISAVE_DIRECTORY"
  fi
}

# name_caches sets the keys and key prefixes of the caches that this step uses. "own" is the run's
# own ref, and "target" is the branch that a pull request is to be merged into.
name_caches() {
  own=$(digest "$GITHUB_WORKFLOW" "$GITHUB_REF")
  set_output marker "cisave-marker-$own-$suite-$job"
  # A shard follows its plan, and needs no history.
  if [ -n "$CISAVE_SHARD" ]; then
    return
  fi
  set_output own "cisave-$own-"
  if [ "$CISAVE_STEP" = collect ]; then
    return
  fi
  set_output own-markers "cisave-marker-$own-$suite-"
  if [ -n "$GITHUB_BASE_REF" ]; then
    target=$(digest "$GITHUB_WORKFLOW" "refs/heads/$GITHUB_BASE_REF")
    set_output target "cisave-$target-"
    set_output target-markers "cisave-marker-$target-$suite-"
  fi
}

# build_with GO builds cisave. It ignores the job's own Go settings, which are meant for another module.
build_with() {
  CGO_ENABLED=0 GOTOOLCHAIN=auto GO111MODULE=on GOWORK=off GOROOT='' GOFLAGS='' GOOS='' GOARCH='' \
    "$1" build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/cisave-bin/" ./cmd/cisave
}

# build tries the Go on the path, and then each in the runner's tool cache, which containers also see.
# Using actions/setup-go instead would change the path and GOTOOLCHAIN for the rest of the job.
build() {
  for go in "$(command -v go)" "$RUNNER_TOOL_CACHE"/go/*/*/bin/go; do
    if [ -x "$go" ] && build_with "$go"; then
      return
    fi
  done
  warn "it could not be built; put cisave, or Go 1.21 or later, on the path"
}

if command -v bash >/dev/null; then
  set_output shell bash
fi

clean_workspace
rm -rf "$folder"
mkdir -p "$folder/plan" "$folder/upload"
date -u +%Y-%m-%dT%H:%M:%SZ >"$folder/started"

suite=$(suite_digest)
job=$GITHUB_RUN_ATTEMPT-$(od -An -N8 -tx1 /dev/urandom | tr -d ' ')
set_output suite "$suite"
set_output folder "$folder"
set_output scripts "$GITHUB_ACTION_PATH/integrations/github"
set_output plan "cisave-plan-$(digest "$CISAVE_SUITE")"
set_output runs "cisave-runs-$job"

# Other events get no caches, since they may run a fork's code in the default branch's name.
case $GITHUB_EVENT_NAME in
  push | pull_request | merge_group | schedule | workflow_dispatch) name_caches ;;
esac

if [ "$GITHUB_EVENT_NAME" = push ] && [ "$CISAVE_STEP" != collect ] && [ -z "$CISAVE_SHARD" ]; then
  set_output same-files "$(name_same_files)"
fi

# Every event of a pull request but its opening follows an earlier one, which should have left a cache.
case $GITHUB_REF in
  refs/pull/*)
    if [ "$EVENT_ACTION" != opened ]; then
      set_output expects-cache true
    fi
    ;;
esac

if [ -z "$cisave" ] && [ -z "$CISAVE_RELEASE" ]; then
  build
elif [ -z "$cisave" ] && ! install_release "$RUNNER_TEMP/cisave-bin"; then
  warn "the release cannot be used, so it is built from the action's source"
  build
fi
