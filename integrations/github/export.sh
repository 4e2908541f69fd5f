# shellcheck shell=sh
# Writes what a job uploads: its record, and its notes. The files have the artifact's unique name,
# since "collect" downloads all of them into one folder.
. "$GITHUB_ACTION_PATH/integrations/github/common.sh"

upload=$folder/upload/$ARTIFACT

if [ -z "$cisave" ] || [ ! -e "$store" ]; then
  exit 0
fi
exported=$("$cisave" history export --history "$store" --since "$(cat "$folder/started")" "$upload.db")
if [ "$exported" = "runs exported: 0" ]; then
  exit 0
fi

name_same_files >"$upload.files"

if [ "$OUTCOME" = failure ]; then
  echo "$MARKER_KEY recorded" >"$upload.notes"
fi

# Only a first attempt settles a loss. A re-run may test a commit from before the loss, which says
# nothing about the later commits.
if [ "$OUTCOME" = success ] && [ "$GITHUB_RUN_ATTEMPT" = 1 ]; then
  print_files "$folder/plan/doubts" | while read -r loss; do
    echo "$loss passed $SUITE_DIGEST ${SHARD:-1/1}" >>"$upload.notes"
  done
fi
