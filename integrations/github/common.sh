# shellcheck shell=sh disable=SC2034
# Each of the action's scripts sources this file. They are all POSIX shell, since a container may have no bash.
#
# Jobs read the history from caches, and upload their records as artifacts. One last job,
# "collect", merges those into a new cache. A cache holds these files:
#
#   history.db  The store.
#   collected   The IDs of the artifacts of other workflow runs that have been merged.
#   losses      A name for each time that records are known to have been lost.
#   notes       Lines that settle a loss: "LOSS recorded" or "LOSS passed SUITE I/N".
#
# A lost record may have been a failure. So a suite runs in full while any loss is unsettled.
#
# A record can also be lost unnoticed, as when "collect" never runs. So a job that fails saves a tiny
# cache of its own, a marker, whose key counts as a loss until a note says that the record arrived.

folder=$RUNNER_TEMP/cisave
store=$folder/history.db
built=$RUNNER_TEMP/cisave-bin/cisave

# A cache's version depends on its path, which must therefore be the same on every runner.
cache=$GITHUB_WORKSPACE/.cisave/cache
marker=$GITHUB_WORKSPACE/.cisave/marker

# This is empty if there is no cisave to run.
cisave=$(command -v cisave || command -v "$built" || true)

# set_output NAME VALUE sets an output of the present step.
set_output() {
  printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

warn() {
  printf '::warning::cisave: %s\n' "$1"
}

# clean_workspace removes the action's files from the checkout. The tests must not see them, and the
# runner could not remove those that root has written in a container.
clean_workspace() {
  rm -rf "$cache" "$marker"
  rmdir "$GITHUB_WORKSPACE/.cisave" 2>/dev/null || true
}

# set_aside NAME moves the cache that was just restored, if any, to the folder NAME: "own" or "target".
set_aside() {
  if [ -d "$cache" ]; then
    mv "$cache" "$folder/$1"
  fi
  clean_workspace
}

# print_files prints those of the files that exist.
print_files() {
  for file in "$@"; do
    if [ -f "$file" ]; then
      cat "$file"
    fi
  done
}

# name_same_files prints the name of the artifact that holds the records of the files that are checked out. It prints
# nothing unless branches are reduced, since only then does a pass of those files stand for another run.
name_same_files() {
  if ! grep -qs 'reduce[" ]*=' "$GITHUB_WORKSPACE/.cisave.toml"; then
    return
  fi
  # In a container the checkout belongs to another user.
  if tree=$(git -C "$GITHUB_WORKSPACE" -c 'safe.directory=*' rev-parse 'HEAD^{tree}'); then
    echo "cisave-files-$tree"
  fi
}
