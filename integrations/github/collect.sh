# shellcheck shell=sh
# Merges the old cache and the downloaded records into a new cache, and sets the output "save" if
# that may replace the old one.
. "$GITHUB_ACTION_PATH/integrations/github/common.sh"

old=$folder/own
new=$folder/new
this_run=$folder/this-run.db
# The default branch downloads this one file from each workflow run, instead of an artifact of every job.
shared=$folder/shared.db

record_loss() {
  loss=$1
  reason=$2
  warn "$reason, so each suite runs in full until it passes"
  echo "$loss" >>"$new/losses"
}

# gather_downloads copies the jobs' files with an extension to the folder of that name. It has to search,
# because version 3 of actions/download-artifact gives each artifact a folder, and downloads the user's too.
gather_downloads() {
  extension=$1
  find "$folder/downloads" -type f -name "cisave-runs-*.$extension" -exec cp {} "$folder/$extension" \;
}

merge_this_run() {
  mkdir -p "$folder/downloads" "$folder/db" "$folder/notes" "$folder/files"
  gather_downloads db
  gather_downloads notes
  gather_downloads files
  if ! "$cisave" history merge --history "$this_run" "$folder/db" || [ "$DOWNLOAD" != success ]; then
    record_loss "run-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT" "some records of this run could not be downloaded or read"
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
    record_loss "unreadable-$RESTORED" "the store in the cache $RESTORED could not be read"
  fi
}

# merge_other_runs merges what api.js has downloaded from other workflow runs. A record that cannot be
# read is not a loss, since it is still in the cache of its own branch or pull request.
merge_other_runs() {
  mkdir -p "$folder/others"
  if ! "$cisave" history merge --history "$store" "$folder/others"; then
    warn "the records of another workflow run could not be read"
  fi
}

# export_shared writes the file for the default branch. A pull request exports its whole history,
# which makes up for any of its earlier runs that the default branch has missed.
#
# Every job downloads the default branch's cache, so only a merge queue shares its traces, which are
# of the files that the default branch is about to have.
export_shared() {
  from=$this_run
  if [ -n "$GITHUB_BASE_REF" ]; then
    from=$store
  fi
  # A cisave on the path may be too old to have the flag, and then has no traces either.
  if [ "$GITHUB_EVENT_NAME" != merge_group ] && "$cisave" history export --help | grep -q -e --no-traces; then
    "$cisave" history export --history "$from" --no-traces "$shared"
  else
    "$cisave" history export --history "$from" "$shared"
  fi
}

# name_shared_by_files lets the push that merges a pull request find the shared file by the tree that was tested.
name_shared_by_files() {
  case $GITHUB_EVENT_NAME in
    pull_request | merge_group)
      name=$(print_files "$folder/files"/* | grep -x 'cisave-files-[0-9a-f]*' | head -n 1)
      set_output same-files "$name"
      ;;
  esac
}

# write_cache keeps all losses, but only the newest notes and artifact IDs. A forgotten note only
# costs one full run, and a forgotten ID one download.
write_cache() {
  max_notes=20000
  max_ids=2000
  "$cisave" history prune --history "$store"
  "$cisave" history export --history "$store" "$new/history.db"
  print_files "$old/losses" >>"$new/losses"
  print_files "$old/notes" "$folder/notes"/* | tail -n "$max_notes" >"$new/notes"
  print_files "$old/collected" "$folder/collected" | tail -n "$max_ids" >"$new/collected"
  mkdir -p "$GITHUB_WORKSPACE/.cisave"
  mv "$new" "$cache"
}

# actions/cache finds only the caches that were compressed as it would compress them: with zstd if
# that prints a version, and otherwise with gzip. So that runners without zstd find the history, the
# action saves a second copy under the PATH that this function offers, on which zstd prints nothing.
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
export_shared
name_shared_by_files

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
