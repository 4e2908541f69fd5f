# shellcheck shell=sh disable=SC2034
# What the action's steps share. They are POSIX shell, since a container may have no bash.
#
# Jobs read the history from caches, and upload their records as artifacts. One last job,
# "collect", merges those into a new cache. A cache holds these files:
#
#   history.db  The store.
#   collected   The IDs of the artifacts of other workflow runs that were taken in.
#   losses      A name for each time that records are known to have been lost.
#   notes       Lines that settle a loss: "LOSS recorded" or "LOSS passed SUITE I/N".
#
# A record can also vanish with nobody there to see it. So a job that fails saves a tiny cache
# of its own, a marker, whose key counts as a loss until a note says that the record arrived.

folder=$RUNNER_TEMP/cisave
store=$folder/history.db
built=$RUNNER_TEMP/cisave-bin/cisave

# A cache's version depends on its path, which must therefore be the same on every runner.
cache=$GITHUB_WORKSPACE/.cisave/cache
marker=$GITHUB_WORKSPACE/.cisave/marker

# This is empty if there is no cisave to run.
cisave=$(command -v cisave || command -v "$built" || true)

set_output() {
  printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

warn() {
  printf '::warning::cisave: %s\n' "$1"
}

# The tests must not see these files, and root in a container must leave none that the runner cannot remove.
clean_workspace() {
  rm -rf "$cache" "$marker"
  rmdir "$GITHUB_WORKSPACE/.cisave" 2>/dev/null || true
}

# set_aside moves the cache that was just restored, if any, to the folder "own" or "target".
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
