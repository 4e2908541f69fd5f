# The image must hold cisave, git and your tools.
# Every job always starts, so "Pipelines must succeed" never waits for one.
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
        CISAVE_TARGET: branch-$CI_DEFAULT_BRANCH

variables:
  GIT_DEPTH: "0"

# Jobs only read the caches. Without unprotect, a merge request could not read its target's.
.cisave:
  cache:
    - {key: cisave-$CISAVE_TARGET, paths: [.cisave/$CISAVE_TARGET], policy: pull, unprotect: true}
    - {key: cisave-$CISAVE_OWN, paths: [.cisave/$CISAVE_OWN], policy: pull, unprotect: true}
  before_script:
    - mkdir -p ".cisave/$CISAVE_TARGET" ".cisave/$CISAVE_OWN"
    - cisave history merge ".cisave/$CISAVE_TARGET" ".cisave/$CISAVE_OWN" || export CISAVE=off
  after_script:
    - cisave history export --since "$CI_JOB_STARTED_AT" ".cisave/runs/$CI_JOB_ID.db"
  artifacts:
    when: always
    paths: [.cisave/runs]
    expire_in: 1 week

test:
  stage: test
  extends: .cisave
  script:
    - cisave run -- go test ./...

# The one writer of the cache. It runs after failures too.
collect:
  stage: collect
  when: always
  allow_failure: true
  resource_group: cisave-$CI_COMMIT_REF_SLUG
  cache:
    - {key: cisave-$CISAVE_OWN, paths: [.cisave/$CISAVE_OWN], when: always, unprotect: true}
  script:
    - mkdir -p .cisave/runs
    - export CISAVE_HISTORY=".cisave/$CISAVE_OWN"
    - cisave history merge .cisave/runs
    - cisave history prune
    - cisave status
