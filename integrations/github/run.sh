# shellcheck shell=sh disable=SC2016
# Does every step but "collect". The command and the flags are the workflow's own shell text, as
# under "run:", so they are evaluated. Every other input is expanded in quotes, and stays text.
. "$GITHUB_ACTION_PATH/integrations/github/common.sh"

newline='
'

fail() {
  echo "cisave: $1" >&2
  exit 2
}

report_full_run() {
  warn "it is not available, so everything runs"
  set_output action run
  set_output full true
}

# In a container the checkout belongs to another user, and actions/checkout tells git to trust it
# only for its own step. The pattern also covers submodules.
trust_checkout() {
  case $(LC_ALL=C git rev-parse --git-dir 2>&1) in
    *safe.directory*)
      count=${GIT_CONFIG_COUNT:-0}
      export "GIT_CONFIG_KEY_$count=safe.directory"
      export "GIT_CONFIG_VALUE_$count=*"
      export GIT_CONFIG_COUNT=$((count + 1))
      ;;
  esac
}

# needs_shell reports whether the command is more than a program with its arguments.
needs_shell() {
  case $1 in
    *[\;\&\|\<\>]* | *"$newline"*) return 0 ;;
  esac
  first_word=$(printf '%s\n' "$1" | sed 's/^[[:space:]]*//; s/[[:space:]].*//')
  case $first_word in
    *=* | \(*) return 0 ;;
    */*) return 1 ;;
  esac
  # A keyword or a built-in command, such as "time" or "source", is found without a folder.
  [ "$(command -v -- "$first_word")" = "$first_word" ]
}

# exec_cisave SUBCOMMAND TEXT replaces this shell with cisave. TEXT is shell text that follows the flags.
exec_cisave() {
  trust_checkout
  # If records may be missing, everything runs. A shard reads no history, and follows its plan.
  if [ -z "$CISAVE_SHARD" ] && [ "$CISAVE_COMPLETE" != true ]; then
    export CISAVE=off
  fi
  flags=$(printf '%s' "$CISAVE_FLAGS" | tr '\n' ' ')
  eval "exec \"\$cisave\" $1 --history \"\$store\" --suite \"\$CISAVE_SUITE\" $flags $2"
}

step_decide() {
  if [ -z "$cisave" ]; then
    report_full_run
    return
  fi
  exec_cisave decide '--shards "$CISAVE_SHARDS" --out "$folder/plan/plan.json" --format github'
}

# step_gate records a skip itself, since the step "run" is then left out together with the job's set-up.
step_gate() {
  if [ -z "$CISAVE_SUITE" ]; then
    fail "the step \"gate\" needs the same suite as the step \"run\""
  fi
  if [ -z "$cisave" ]; then
    report_full_run
    return
  fi
  (exec_cisave decide '--out "$folder/plan/plan.json" --format github')
  if grep -qx skip=true "$GITHUB_OUTPUT"; then
    trust_checkout
    "$cisave" record --history "$store" --suite "$CISAVE_SUITE" --plan "$folder/plan/plan.json" --status passed \
      --seconds 0 || warn "the skip was not recorded"
  fi
}

# read_command sets "command" to shell text that starts the user's.
read_command() {
  command=${CISAVE_COMMAND%"$newline"}
  case $command in
    *[![:space:]]*) ;;
    *) fail "the step \"$CISAVE_STEP\" needs a command" ;;
  esac
  if needs_shell "$command"; then
    command='sh -e -c "$CISAVE_COMMAND"'
    if command -v bash >/dev/null; then
      command='bash -eo pipefail -c "$CISAVE_COMMAND"'
    fi
  fi
}

step_run() {
  read_command
  if [ -z "$cisave" ]; then
    report_full_run
    eval "exec $command"
  fi
  plan=''
  if [ -n "$CISAVE_SHARD" ]; then
    plan='--plan "$folder/plan/plan.json" --shard "$CISAVE_SHARD"'
  fi
  exec_cisave run "$plan -- $command"
}

step_culprit() {
  read_command
  if [ -z "$cisave" ]; then
    fail "it is not available, so there is no search"
  fi
  exec_cisave culprit "-- $command"
}

# A program that was built for another system, or a damaged one, must not keep the tests from running.
if [ -n "$cisave" ] && ! "$cisave" --help >/dev/null; then
  cisave=''
fi

cd "$CISAVE_DIRECTORY" || exit
case $CISAVE_STEP in
  run) step_run ;;
  gate) step_gate ;;
  decide) step_decide ;;
  culprit) step_culprit ;;
  *) fail "step must be run, gate, decide, culprit or collect" ;;
esac
