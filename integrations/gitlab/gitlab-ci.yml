# The image must hold cisave, git and your tools. All jobs must see the same caches.
# Every job always starts, so "Pipelines must succeed" never waits for one.
#
# To reduce pushes to the default branch too, put this in .cisave.toml, and add a daily pipeline schedule for it.
#
#   [branches]
#   reduce = ["main"]
stages: [test, collect]

workflow:
  rules:
    - if: $CI_MERGE_REQUEST_IID
      variables:
        CISAVE_OWN: request-$CI_MERGE_REQUEST_IID
        CISAVE_TARGET: branch-$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables:
        CISAVE_OWN: branch-$CI_DEFAULT_BRANCH
        # These are the latest runs of merge requests, one of which may have tested the files of this merge.
        CISAVE_TARGET: requests

variables:
  GIT_DEPTH: "0"

# Without unprotect, a merge request could not read its target's caches.
.cisave:
  cache:
    # Jobs only read the history.
    - {key: cisave-$CISAVE_TARGET, paths: [.cisave/$CISAVE_TARGET], policy: pull, unprotect: true}
    - {key: cisave-$CISAVE_OWN, paths: [.cisave/$CISAVE_OWN], policy: pull, unprotect: true}
    # A job also keeps its last failure by itself, in case the record never reaches the history.
    - key: cisave-failed-$CISAVE_TARGET-$CI_JOB_NAME_SLUG
      paths: [.cisave/failed/$CISAVE_TARGET]
      policy: pull
      unprotect: true
    - key: cisave-failed-$CISAVE_OWN-$CI_JOB_NAME_SLUG
      paths: [.cisave/failed/$CISAVE_OWN]
      when: on_failure
      unprotect: true
  before_script:
    - mkdir -p .cisave/runs .cisave/failed ".cisave/$CISAVE_TARGET" ".cisave/$CISAVE_OWN"
    - if [ -e ".cisave/$CISAVE_OWN/history.db" ]; then touch .cisave/runs/history-exists; fi
    - cisave history merge ".cisave/$CISAVE_TARGET" ".cisave/$CISAVE_OWN" .cisave/failed || export CISAVE=off
  after_script:
    - record=".cisave/runs/$CI_JOB_ID.db"
    - exported=$(cisave history export --since "$CI_JOB_STARTED_AT" "$record")
    - mkdir -p ".cisave/failed/$CISAVE_OWN"
    # A job that failed before its tests has no record, and keeps the earlier failure.
    - if [ "${exported##* }" != 0 ]; then cp "$record" ".cisave/failed/$CISAVE_OWN/last.db"; fi
  artifacts:
    when: always
    paths: [.cisave/runs]
    expire_in: 1 week

test:
  stage: test
  extends: .cisave
  script:
    # If the gate says to skip, the job ends before its set-up.
    - |
      if cisave decide --suite test --out .cisave/plan.json --format github | grep -x skip=true; then
        cisave record --suite test --plan .cisave/plan.json --status passed --seconds 0
        exit 0
      fi
    - go mod download
    - cisave run --suite test -- go test ./...

# The one writer of the history. It runs after failures too, and saves the cache only if it succeeds itself.
collect:
  stage: collect
  when: always
  allow_failure: true
  resource_group: cisave
  cache:
    - {key: cisave-$CISAVE_OWN, paths: [.cisave/$CISAVE_OWN], unprotect: true}
    - {key: cisave-requests, paths: [.cisave/requests], unprotect: true}
  script:
    - mkdir -p .cisave/runs .cisave/requests ".cisave/$CISAVE_OWN"
    - history=".cisave/$CISAVE_OWN/history.db"
    # The runner only warns if it cannot extract a cache, and would then replace it.
    - |
      if [ -e .cisave/runs/history-exists ] && [ ! -e "$history" ]; then
        echo "cisave: the history was not restored, so it is left as it is"
        exit 1
      fi
    - export CISAVE_HISTORY=.cisave/merged.db
    - cisave history merge ".cisave/$CISAVE_OWN" .cisave/runs || echo "A store could not be read, and is left out"
    - |
      if [ -z "$CI_MERGE_REQUEST_IID" ]; then
        cisave history merge .cisave/requests || echo "The merge requests' runs could not be read"
      elif [ "$CI_MERGE_REQUEST_SOURCE_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
        cisave history merge --history .cisave/shared.db .cisave/requests .cisave/runs || true
        cisave history prune --history .cisave/shared.db --days 7 --megabytes 10
        cisave history export --history .cisave/shared.db --no-traces .cisave/requests/history.db
      fi
    - cisave history prune
    - cisave history export "$history"
    - cisave status
