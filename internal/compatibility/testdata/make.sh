#!/usr/bin/env bash
# Writes a new folder of frozen files with the programs of one release.
#
#     make.sh PROGRAMS NEW_FOLDER
#
# It needs git, psql, pg_dump, a python with pytest and pytest-rerunfailures, and in
# CISAVE_POSTGRES the URL of a PostgreSQL server on which it may make a database.
set -euo pipefail

programs=$(realpath "$1")
mkdir "$2"
out=$(realpath "$2")
work=$(mktemp -d)
hub_process=""
trap '[ -z "$hub_process" ] || kill -KILL "$hub_process"; rm -rf "$work"' EXIT

export PATH=$programs:$PATH
export CISAVE_CACHE=off CISAVE_HISTORY=$work/history.db CISAVE_OUTBOX=$work/outbox
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export PYTHONDONTWRITEBYTECODE=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
unset CI GITHUB_ACTIONS
pytest=(python -m pytest -q -p no:cacheprovider -p pytest_rerunfailures)

# Commits get the author and the times that internal/repo/gittest gives them.
export GIT_AUTHOR_NAME=Test GIT_AUTHOR_EMAIL=a@example.invalid
export GIT_COMMITTER_NAME=Test GIT_COMMITTER_EMAIL=a@example.invalid
new_repository() {
  git init --quiet --initial-branch=main "$work/$1"
  cd "$work/$1"
  clock=1704067200
}
commit() {
  git add --all
  GIT_AUTHOR_DATE="$clock +0000" GIT_COMMITTER_DATE="$clock +0000" git commit --quiet --message "$1"
  clock=$((clock + 3600))
}

make_repositories() {
  new_repository money
  printf 'def net(cents):\n    return cents\n\n\ndef gross(cents):\n    return cents * 2\n' >money.py
  commit "Start"
  git tag 1
  git tag 2
  echo "# Money" >README.md
  commit "Add a title [ci skip]"
  echo "CURRENCY = 'coins'" >currency.py
  commit "Add a currency"

  new_repository shop
  mkdir tests
  echo "# Shop" >README.md
  echo "ITEMS = 2" >cart.py
  echo "RATE = 20" >tax.py
  echo "COUNT = 5" >stock.py
  cat >tests/test_cart.py <<'PYTHON'
import pytest

import cart

attempts = []


def test_items():
    assert cart.ITEMS > 0


@pytest.mark.skip(reason="not written yet")
def test_coupon():
    pass


@pytest.mark.flaky(reruns=1)
def test_retried():
    attempts.append(1)
    assert len(attempts) == 2


@pytest.mark.parametrize("size", ["small"])
def test_size(size):
    assert size
PYTHON
  printf 'import tax\n\n\ndef test_rate():\n    assert tax.RATE > 0\n' >tests/test_tax.py
  printf 'import stock\n\n\ndef test_count():\n    assert stock.COUNT > 0\n' >tests/test_stock.py
  commit "Start"

  git checkout --quiet -b tax main
  echo "RATE = 21" >tax.py
  commit "Raise the rate"

  git checkout --quiet -b words main
  echo "# The shop" >README.md
  commit "Reword the title"

  git checkout --quiet -b broken main
  echo "ITEMS = 0" >cart.py
  commit "Empty the cart"

  git checkout --quiet -b both main
  echo "ITEMS = 3" >cart.py
  echo "RATE = 22" >tax.py
  commit "Change the cart and the rate"
}

make_store_and_plan() {
  cat >"$work/runs.json" <<JSON
[{"databaseId": 1, "attempt": 1, "workflowName": "CI", "event": "push", "conclusion": "failure",
  "headBranch": "old", "headSha": "1111111111111111111111111111111111111111",
  "url": "https://example.invalid/synthetic/shop/actions/runs/1",
  "createdAt": "2023-12-01T10:00:00Z", "startedAt": "2023-12-01T10:00:00Z", "updatedAt": "2023-12-01T10:02:00Z"},
 {"databaseId": 2, "attempt": 1, "workflowName": "CI", "event": "push", "conclusion": "success",
  "headBranch": "old", "headSha": "2222222222222222222222222222222222222222",
  "url": "https://example.invalid/synthetic/shop/actions/runs/2",
  "createdAt": "2023-12-02T10:00:00Z", "startedAt": "2023-12-02T10:00:00Z", "updatedAt": "2023-12-02T10:03:00Z"}]
JSON
  cisave-lab import github "$work/runs.json" --history "$CISAVE_HISTORY"

  git checkout --quiet main
  cisave run --suite unit -- "${pytest[@]}"
  cisave decide --suite sharded --shards 2 --out "$work/shards.json"
  cisave run --suite sharded --plan "$work/shards.json" --shard 1/2 -- "${pytest[@]}"
  cisave run --suite sharded --plan "$work/shards.json" --shard 2/2 -- "${pytest[@]}"
  cisave record --suite lint --status passed --full --seconds 12
  git checkout --quiet tax
  cisave run --suite unit -- "${pytest[@]}"
  cisave record --suite lint --status cancelled --full --seconds 3
  git checkout --quiet words
  cisave run --suite unit --threshold 0.9 -- "${pytest[@]}"
  git checkout --quiet broken
  cisave run --suite unit --pull-request 7 -- "${pytest[@]}" || [ $? = 1 ]
  git checkout --quiet both
  cisave decide --suite unit --shards 2 --out "$out/plan.json"
  cp "$CISAVE_HISTORY" "$out/history.db"
}

make_dataset() {
  cat >"$work/builds.csv" <<CSV
tr_build_id,gh_project_name,git_trigger_commit,git_branch,gh_is_pr,gh_pull_req_num,gh_build_started_at,tr_status,tr_duration
1,synthetic/shop,$(git rev-parse main),main,false,,2024-01-01 00:10:00,passed,60
2,synthetic/shop,$(git rev-parse tax),tax,false,,2024-01-01 01:10:00,passed,61
3,synthetic/shop,$(git rev-parse words),words,false,,2024-01-01 02:10:00,passed,62
4,synthetic/shop,$(git rev-parse broken),main,true,7,2024-01-01 03:10:00,failed,63
CSV
  cat >"$work/results.csv" <<CSV
build,test,outcome,seconds
1,tests/test_cart.py,flaky,3
1,tests/test_stock.py,passed,2
1,tests/test_tax.py,passed,1
4,tests/test_cart.py,failed,4
4,tests/test_tax.py,passed,1.5
CSV
  printf 'tr_build_id,test\n4,tests/test_cart.py::test_items\n' >"$work/failed.csv"
  printf 'synthetic/shop\tshop\n' >"$work/repos.tsv"
  cisave-lab import travistorrent "$work/builds.csv" --out "$out/dataset"
  cisave-lab import tests "$work/results.csv" --project synthetic/shop --out "$out/dataset"
  cisave-lab import tests "$work/failed.csv" --project synthetic/shop --out "$out/dataset"
  cisave-lab mine "$out/dataset" --repos "$work/repos.tsv"
  rm "$out/dataset/.lock"
}

# The bundle learns from the demo's synthetic projects. Its largest models then give way to single trees.
make_bundle() {
  cisave-lab demo --out "$work/demo" >/dev/null
  printf 'synthetic/money\tmoney\n' >"$work/ci-skip.tsv"
  cisave-lab train "$work/demo/data" --ci-skip "$work/ci-skip.tsv" --folds 2 --out "$out/bundle"
  for role in jin20 machalica19 test_risk; do
    feature=$(python -c "import json, sys; print(json.load(sys.stdin)['$role']['features'][0])" \
      <"$out/bundle/manifest.json")
    printf '%s,failed\n0,0\n0,0\n9,1\n9,1\n' "$feature" >"$work/rows.csv"
    cisave-lab fit "$work/rows.csv" --label failed --learner boost --trees 1 --min-leaf 1 --out "$work/tree.txt"
    cisave-lab model import "$work/tree.txt" --role "$role" --into "$out/bundle"
  done
}

start_hub() {
  cisave-hub serve --listen 127.0.0.1:0 >"$work/hub.log" 2>&1 &
  hub_process=$!
  sleep 3
  CISAVE_HUB=http://$(grep -o -m 1 '127\.0\.0\.1:[0-9]*' "$work/hub.log")
  export CISAVE_HUB
}

# fill_hub writes to the database in CISAVE_HUB_DATABASE, and saves its tokens in the file that it is given.
fill_hub() {
  writer=$(cisave-hub token create shop --access write --label "main branch")
  reader=$(cisave-hub token create shop --access read --label "pull requests")
  provider=$(cisave-hub token create money --access write)
  printf '{\n "writer": "%s",\n "reader": "%s",\n "provider": "%s"\n}\n' "$writer" "$reader" "$provider" >"$1"
  cisave-hub project shop --share-with money
  cisave-hub project money --public
  cat >"$work/components.toml" <<'TOML'
[platform]
compiler = "echo synthetic compiler"
hardware = "echo synthetic hardware"
system = "echo synthetic system"
relocatable = true

[components.money]
versions = ["1", "2"]
source = "money"
build = 'echo "$CISAVE_VERSION" >"$CISAVE_PREFIX/money.txt"'
test = 'true'

[components.shop]
versions = ["1"]
requires = "money"
build = 'echo built >"$CISAVE_PREFIX/shop.txt"'
test = 'grep -q 1 "$CISAVE_PREFIX/money.txt"'
TOML
  printf 'TN:%s\nSF:money.py\nDA:2,%s\nDA:6,%s\nend_of_record\n' test_net 1 0 test_gross 0 1 |
    sed "s|SF:|SF:$work/money/|" >"$work/cover.info"

  start_hub
  export CISAVE_HUB_TOKEN=$writer
  cisave history merge "$out/history.db" --history "$CISAVE_HUB"
  cisave-hub test shop --file "$work/components.toml" --work "$work/build" || [ $? = 1 ]
  cisave-hub coverage money "$work/cover.info" --user shop --source "$work/money" --revision 1
  kill "$hub_process"
  wait "$hub_process"
  hub_process=""
}

make_postgres_hub() {
  local database=frozen_$$
  psql --quiet "$CISAVE_POSTGRES" --command "CREATE DATABASE $database"
  export CISAVE_HUB_DATABASE=${CISAVE_POSTGRES%/*}/$database
  fill_hub "$out/hub-postgres-tokens.json"
  # Without its schema's name, its settings and psql's own commands, the dump loads into any schema.
  pg_dump --column-inserts --no-owner --no-privileges "$CISAVE_HUB_DATABASE" |
    grep -v -e '^--' -e '^SET ' -e '^SELECT pg_catalog' -e '^[\]' -e '^$' |
    sed 's/ public\./ /' >"$out/hub-postgres.sql"
  psql --quiet "$CISAVE_POSTGRES" --command "DROP DATABASE $database"
}

make_sqlite_hub() {
  export CISAVE_HUB_DATABASE=$work/hub.db
  fill_hub "$out/hub-sqlite-tokens.json"
  cp "$work/hub.db" "$out/hub-sqlite.db"
}

# The SQLite hub is started again and suspended, so that it never answers and the run has to wait.
make_outbox() {
  start_hub
  kill -STOP "$hub_process"
  git checkout --quiet broken
  CISAVE_HUB_TIMEOUT=1s cisave run --suite waiting --history "$CISAVE_HUB" -- "${pytest[@]}" || [ $? = 1 ]
  cp -R "$CISAVE_OUTBOX" "$out/outbox"
  echo "$CISAVE_HUB" >"$out/outbox-address.txt"
}

make_repositories
make_store_and_plan
make_dataset
make_bundle
make_postgres_hub
make_sqlite_hub
make_outbox
