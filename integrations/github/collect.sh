# shellcheck shell=sh
# Merges the old cache and the downloaded records into a new cache, and sets the output "save" if
# that may replace the old one.
. "$GITHUB_ACTION_PATH/integrations/github/common.sh"

old=$folder/own
new=$folder/new
this_run=$folder/this-run.db
# The default branch takes in this one file, and not an artifact of every job.
shared=$folder/shared.db

lose() {
  warn "$2, so each suite runs in full until it passes"
  echo "$1" >>"$new/losses"
}

# Version 3 of actions/download-artifact gives each artifact a folder, and downloads the user's too.
find_downloads() {
  find "$folder/downloads" -type f -name "cisave-runs-*.$1" -exec cp {} "$folder/$1" \;
}

merge_this_run() {
  mkdir -p "$folder/downloads" "$folder/db" "$folder/notes"
  find_downloads db
  find_downloads notes
  if ! "$cisave" history merge --history "$this_run" "$folder/db" || [ "$DOWNLOAD" != success ]; then
    lose "run-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT" "some records of this run could not be downloaded or read"
  fi
  "$cisave" history merge --history "$store" "$this_run"
}

merge_old_cache() {
  if [ -z "$RESTORED" ]; then
    rm -rf "$old"
    if [ -n "$EXPECTS_CACHE" ]; then
      echo "missing-$PREFIX" >>"$new/losses"
    fi
  elif ! "$cisave" history merge --history "$store" "$old/history.db"; then
    lose "unreadable-$RESTORED" "the store in the cache $RESTORED could not be read"
  fi
}

# These are the records of other lines. One that cannot be read stays in its own line's cache.
merge_other_runs() {
  mkdir -p "$folder/others"
  if ! "$cisave" history merge --history "$store" "$folder/others"; then
    warn "the records of another workflow run could not be read"
  fi
}

# A pull request shares all that it has, which makes up for any of its runs that were not taken in.
share() {
  if [ -n "$GITHUB_BASE_REF" ]; then
    "$cisave" history export --history "$store" "$shared"
  else
    "$cisave" history export --history "$this_run" "$shared"
  fi
}

# Forgetting a note costs one full run, and forgetting an ID one download. Losses are all kept.
write_cache() {
  "$cisave" history prune --history "$store"
  "$cisave" history export --history "$store" "$new/history.db"
  print_files "$old/losses" >>"$new/losses"
  print_files "$old/notes" "$folder/notes"/* | tail -n 20000 >"$new/notes"
  print_files "$old/collected" "$folder/collected" | tail -n 2000 >"$new/collected"
  mkdir -p "$GITHUB_WORKSPACE/.cisave"
  mv "$new" "$cache"
}

# actions/cache finds only the caches that were compressed as it would compress them: with zstd if
# that prints a version, and otherwise with gzip. Under this path it saves a copy with gzip.
offer_path_without_zstd() {
  if [ "$RUNNER_OS" = Windows ] || ! command -v zstd >/dev/null; then
    return
  fi
  mkdir "$folder/no-zstd"
  echo '#!/bin/sh' >"$folder/no-zstd/zstd"
  chmod +x "$folder/no-zstd/zstd"
  set_output path-without-zstd "$folder/no-zstd:$PATH"
}

if [ -z "$cisave" ]; then
  warn "it is not available, so the records of this run are not kept"
  exit 0
fi

mkdir "$new"
merge_this_run
merge_old_cache
share

# actions/cache/restore only warns of a failure, which then looks like a miss.
if [ -z "$RESTORED" ] && [ "$FIRST" != true ]; then
  warn "no cache is saved, since it could hide one that was not restored"
  exit 0
fi

merge_other_runs
write_cache
set_output save true
offer_path_without_zstd
"$cisave" status --history "$store"
