# shellcheck shell=sh
# Merges the restored caches into this job's store, and sets the output "complete" if no record
# that this suite needs may be missing. The file "doubts" lists the losses that are not settled.
. "$GITHUB_ACTION_PATH/integrations/github/common.sh"

doubts=$folder/plan/doubts
losses=$folder/losses
notes=$folder/notes

# load_cache takes a cache's folder, and the key that was restored. A failed restore gives no key,
# and may leave some files behind.
load_cache() {
  cache_folder=$1
  restored_key=$2
  if [ -z "$restored_key" ]; then
    return
  fi
  if ! "$cisave" history merge --history "$store" "$cache_folder/history.db"; then
    echo "unreadable-$restored_key" >>"$doubts"
  fi
  print_files "$cache_folder/losses" >>"$losses"
  print_files "$cache_folder/notes" >>"$notes"
}

# is_settled LOSS succeeds if the lost record has arrived, or every shard of this suite has since passed in full.
is_settled() {
  if grep -qxF "$1 recorded" "$notes"; then
    return 0
  fi
  shard=1
  while grep -qxF "$1 passed $SUITE_DIGEST $shard/$SHARDS" "$notes"; do
    if [ "$shard" = "$SHARDS" ]; then
      return 0
    fi
    shard=$((shard + 1))
  done
  return 1
}

set_aside target
if [ -z "$cisave" ]; then
  exit 0
fi

touch "$doubts" "$notes"
printf '%s\n' "$OWN_MARKER" "$TARGET_MARKER" >"$losses"
if [ -n "$EXPECTS_CACHE" ] && [ -z "$OWN_RESTORED" ]; then
  echo "missing-$OWN_PREFIX" >>"$losses"
fi
load_cache "$folder/own" "$OWN_RESTORED"
load_cache "$folder/target" "$TARGET_RESTORED"
if [ -d "$folder/same-files" ] && ! "$cisave" history merge --history "$store" "$folder/same-files"; then
  echo "unreadable-same-files" >>"$doubts"
fi

while read -r loss; do
  if [ -n "$loss" ] && ! is_settled "$loss"; then
    echo "$loss" >>"$doubts"
  fi
done <"$losses"

if [ -s "$doubts" ]; then
  echo "cisave: these records are lost or not collected yet, so this suite runs with CISAVE=off until it passes:"
  cat "$doubts"
else
  set_output complete true
fi
