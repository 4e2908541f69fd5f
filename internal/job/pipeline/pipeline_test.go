package pipeline

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var checkout = fstest.MapFS{".github/workflows/ci.yml": {Data: []byte(`
jobs:
  plain: {runs-on: x, strategy: {fail-fast: false}}
  matrix: {strategy: {matrix: "${{ fromJSON(needs.plan.outputs.all) }}"}}
  caller: {uses: ./.github/workflows/other.yml}
`)}}

// detect takes NAME=VALUE pairs, parted by semicolons.
func detect(text string) Context {
	values := map[string]string{}
	for pair := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return Detect(func(name string) string { return values[name] }, checkout)
}

const gitHubCI = "CI=true;GITHUB_ACTIONS=true;GITHUB_JOB=plain;GITHUB_WORKFLOW_REF=o/r/.github/workflows/ci.yml@refs/heads/main;"

func TestServices(t *testing.T) {
	for variables, want := range map[string]Context{
		"CI=false": {},
		"CI=1":     {HiddenMatrix: true},

		gitHubCI + "GITHUB_REF=refs/heads/a/b;GITHUB_RUN_ATTEMPT=1":                          {Branch: "a/b"},
		gitHubCI + "GITHUB_REF=refs/tags/v1;GITHUB_RUN_ATTEMPT=2":                            {Tag: "v1", Rerun: true},
		gitHubCI + "GITHUB_REF=refs/pull/7/merge;GITHUB_HEAD_REF=main;GITHUB_SHA=abc":        {PullRequest: 7, Branch: "main", MergeParent: 2, Merge: "abc"},
		gitHubCI + "GITHUB_REF=refs/heads/gh-readonly-queue/x;GITHUB_EVENT_NAME=merge_group": {Branch: "gh-readonly-queue/x", Event: "a merge queue"},
		gitHubCI + "GITHUB_REF=refs/heads/main;GITHUB_EVENT_NAME=pull_request_target":        {Branch: "the event pull_request_target", Event: "the event pull_request_target"},
		gitHubCI + "GITHUB_JOB=matrix":                                                       {HiddenMatrix: true},
		gitHubCI + "GITHUB_JOB=caller":                                                       {HiddenMatrix: true},
		gitHubCI + "GITHUB_JOB=in-the-called-workflow":                                       {HiddenMatrix: true},
		"GITHUB_ACTIONS=true;GITHUB_JOB=matrix":                                              {HiddenMatrix: true},

		"GITLAB_CI=true;CI_COMMIT_REF_NAME=main;CI_NODE_TOTAL=1;CI_JOB_RETRY_COUNT=0":               {Branch: "main"},
		"GITLAB_CI=true;CI_MERGE_REQUEST_IID=7;CI_MERGE_REQUEST_EVENT_TYPE=detached":                {PullRequest: 7},
		"GITLAB_CI=true;CI_MERGE_REQUEST_IID=7;CI_MERGE_REQUEST_EVENT_TYPE=merged_result":           {PullRequest: 7, MergeParent: 2},
		"GITLAB_CI=true;CI_MERGE_REQUEST_IID=7;CI_MERGE_REQUEST_EVENT_TYPE=merge_train":             {PullRequest: 7, MergeParent: 2, Event: "a merge train"},
		"GITLAB_CI=true;CI_JOB_NAME=test 2/3;CI_NODE_INDEX=2;CI_NODE_TOTAL=3":                       {Shard: Shard{2, 3}},
		"GITLAB_CI=true;CI_JOB_NAME=test: [a];CI_NODE_INDEX=2;CI_NODE_TOTAL=3;CI_JOB_RETRY_COUNT=1": {Rerun: true},

		"BUILDKITE=true;BUILDKITE_PULL_REQUEST=false;BUILDKITE_BRANCH=b;BUILDKITE_RETRY_COUNT=0":                 {Branch: "b"},
		"BUILDKITE=true;BUILDKITE_PULL_REQUEST=7;BUILDKITE_PARALLEL_JOB=0;BUILDKITE_PARALLEL_JOB_COUNT=2":        {PullRequest: 7, Shard: Shard{1, 2}},
		"BUILDKITE=true;BUILDKITE_PULL_REQUEST=7;BUILDKITE_BRANCH=dev;BUILDKITE_PIPELINE_DEFAULT_BRANCH=dev":     {PullRequest: 7, Branch: "dev", Event: "the default branch"},
		"BUILDKITE=true;BUILDKITE_PULL_REQUEST_USING_MERGE_REFSPEC=true;BUILDKITE_REBUILT_FROM_BUILD_ID=earlier": {MergeParent: 2, Rerun: true},

		"CIRCLECI=true;CIRCLE_PULL_REQUEST=https://example.invalid/o/r/pull/7;CIRCLE_BRANCH=b;CIRCLE_NODE_INDEX=0;CIRCLE_NODE_TOTAL=1": {PullRequest: 7, Branch: "b", MayBeDefaultBranch: true},
		"CIRCLECI=true;CIRCLE_PULL_REQUEST=https://example.invalid/o/r/pull/7;CIRCLE_BRANCH=main":                                      {Branch: "main"},
		"CIRCLECI=true;CIRCLE_WORKFLOW_ID=b;CIRCLE_WORKFLOW_WORKSPACE_ID=a;CIRCLE_NODE_INDEX=1;CIRCLE_NODE_TOTAL=2":                    {Rerun: true, Shard: Shard{2, 2}},

		"JENKINS_URL=x;CHANGE_ID=7;BRANCH_NAME=PR-7":     {PullRequest: 7, Branch: "PR-7", MergeParent: 1},
		"BUILD_TAG=jenkins-a-1;GIT_BRANCH=origin/master": {Branch: "master"},
	} {
		got := detect(variables)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Context{}, "Service", "Job", "Step", "Pipeline", "Attempt")); diff != "" || (got.Service == "") != (variables == "CI=false") {
			t.Errorf("%s, on %q: %s", variables, got.Service, diff)
		}
	}
}

func TestAJobKeepsItsIdentityOnEveryLine(t *testing.T) {
	for _, c := range []struct{ job, same, other string }{
		{gitHubCI, "GITHUB_WORKFLOW_REF=o/r/.github/workflows/ci.yml@refs/pull/7/merge", "GITHUB_WORKFLOW_REF=o/r/.github/workflows/nightly.yml@refs/heads/main"},
		{"GITLAB_CI=true;CI_JOB_NAME=test 1/2;", "CI_JOB_NAME=test 2/2", "CI_JOB_NAME=test: [3.12] 1/2"},
		{"JENKINS_URL=x;JOB_NAME=shop/main;BRANCH_NAME=main;", "JOB_NAME=shop/PR-7;BRANCH_NAME=PR-7", "STAGE_NAME=lint"},
		{"BUILDKITE=true;BUILDKITE_COMMAND=test 3.12;", "BUILDKITE_BRANCH=b", "BUILDKITE_COMMAND=test 3.9"},
		{"CIRCLECI=true;CIRCLE_JOB=test-3.12;", "CIRCLE_BRANCH=b", "CIRCLE_JOB=test-3.9"},
	} {
		if job := detect(c.job).Job; job != detect(c.job+c.same).Job || job == detect(c.job+c.other).Job {
			t.Errorf("%+v", c)
		}
	}
}
