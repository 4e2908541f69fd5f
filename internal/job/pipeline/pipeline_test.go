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

// detect takes NAME=VALUE pairs, parted by semicolons. The last value of a name counts.
func detect(text string) Context {
	values := map[string]string{}
	for pair := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return Detect(func(name string) string { return values[name] }, checkout)
}

// expectContexts adds each of some texts of variables to a service's own. It leaves the job's identity unchecked.
func expectContexts(t *testing.T, service string, cases map[string]Context) {
	t.Helper()
	ignoreIdentity := cmpopts.IgnoreFields(Context{}, "Service", "Job", "Step", "Workflow", "Pipeline", "Attempt")
	for variables, want := range cases {
		got := detect(service + variables)
		if diff := cmp.Diff(want, got, ignoreIdentity); diff != "" || got.Service == "" {
			t.Errorf("%s, on %q: %s", variables, got.Service, diff)
		}
	}
}

func TestOutsideAKnownService(t *testing.T) {
	if got := detect("CI=false"); got != (Context{}) {
		t.Errorf("outside CI, got %+v", got)
	}
	expectContexts(t, "", map[string]Context{"CI=1": {HiddenMatrix: true}})
}

const (
	workflowRef = "GITHUB_WORKFLOW_REF=o/r/.github/workflows/"
	gitHubCI    = "CI=true;GITHUB_ACTIONS=true;GITHUB_JOB=plain;" + workflowRef + "ci.yml@refs/heads/main;"
)

func TestGitHub(t *testing.T) {
	const target = "the event pull_request_target"
	expectContexts(t, gitHubCI, map[string]Context{
		"GITHUB_REF=refs/heads/a/b;GITHUB_RUN_ATTEMPT=1": {Branch: "a/b"},
		"GITHUB_REF=refs/tags/v1;GITHUB_RUN_ATTEMPT=2":   {Tag: "v1", Rerun: true},
		"GITHUB_REF=refs/pull/7/merge;GITHUB_HEAD_REF=main;GITHUB_SHA=abc": {
			PullRequest: 7, Branch: "main", MergeParent: 2, Merge: "abc",
		},
		"GITHUB_REF=refs/heads/gh-readonly-queue/x;GITHUB_EVENT_NAME=merge_group": {
			Branch: "gh-readonly-queue/x", Event: "a merge queue", Trigger: OtherTrigger,
		},
		"GITHUB_REF=refs/heads/main;GITHUB_EVENT_NAME=pull_request_target": {
			Branch: target, Event: target, Trigger: OtherTrigger,
		},
		"GITHUB_REF=refs/heads/main;GITHUB_EVENT_NAME=schedule": {Branch: "main", Trigger: Schedule},

		"GITHUB_JOB=matrix":                      {HiddenMatrix: true},
		"GITHUB_JOB=caller":                      {HiddenMatrix: true},
		"GITHUB_JOB=in-the-called-workflow":      {HiddenMatrix: true},
		"GITHUB_JOB=matrix;GITHUB_WORKFLOW_REF=": {HiddenMatrix: true},
	})
}

func TestGitLab(t *testing.T) {
	const event = "CI_MERGE_REQUEST_IID=7;CI_MERGE_REQUEST_EVENT_TYPE="
	const secondOfThree = "CI_NODE_INDEX=2;CI_NODE_TOTAL=3;"
	expectContexts(t, "GITLAB_CI=true;", map[string]Context{
		"CI_COMMIT_REF_NAME=main;CI_NODE_TOTAL=1;CI_JOB_RETRY_COUNT=0": {Branch: "main"},

		"CI_PIPELINE_SOURCE=schedule;CI_DEFAULT_BRANCH=dev":                  {Trigger: Schedule, DefaultBranch: "dev"},
		"CI_PIPELINE_SOURCE=web":                                             {Trigger: OtherTrigger},
		"CI_MERGE_REQUEST_PROJECT_ID=1;CI_MERGE_REQUEST_SOURCE_PROJECT_ID=1": {SameRepository: true},
		"CI_MERGE_REQUEST_PROJECT_ID=1;CI_MERGE_REQUEST_SOURCE_PROJECT_ID=2": {},

		event + "detached":      {PullRequest: 7},
		event + "merged_result": {PullRequest: 7, MergeParent: 2},
		event + "merge_train":   {PullRequest: 7, MergeParent: 2, Event: "a merge train"},

		secondOfThree + "CI_JOB_NAME=test 2/3":                       {Shard: Shard{Index: 2, Count: 3}},
		secondOfThree + "CI_JOB_NAME=test: [a];CI_JOB_RETRY_COUNT=1": {Rerun: true},
	})
}

func TestBuildkite(t *testing.T) {
	expectContexts(t, "BUILDKITE=true;", map[string]Context{
		"BUILDKITE_PULL_REQUEST=false;BUILDKITE_BRANCH=b;BUILDKITE_RETRY_COUNT=0": {Branch: "b"},
		"BUILDKITE_PULL_REQUEST=7;BUILDKITE_PARALLEL_JOB=0;BUILDKITE_PARALLEL_JOB_COUNT=2": {
			PullRequest: 7, Shard: Shard{Index: 1, Count: 2},
		},
		"BUILDKITE_PULL_REQUEST=7;BUILDKITE_BRANCH=dev;BUILDKITE_PIPELINE_DEFAULT_BRANCH=dev": {
			PullRequest: 7, Branch: "dev", DefaultBranch: "dev", Event: "the default branch",
		},
		"BUILDKITE_SOURCE=schedule": {Trigger: Schedule},
		"BUILDKITE_REPO=git@example.invalid:o/r.git;BUILDKITE_PULL_REQUEST_REPO=https://example.invalid/o/r": {
			SameRepository: true,
		},
		"BUILDKITE_REPO=git@example.invalid:o/r.git;BUILDKITE_PULL_REQUEST_REPO=git://example.invalid/fork/r.git": {},
		"BUILDKITE_PULL_REQUEST_USING_MERGE_REFSPEC=true;BUILDKITE_REBUILT_FROM_BUILD_ID=earlier": {
			MergeParent: 2, Rerun: true,
		},
	})
}

func TestCircleCI(t *testing.T) {
	const pullRequest = "CIRCLE_PULL_REQUEST=https://example.invalid/o/r/pull/7;"
	expectContexts(t, "CIRCLECI=true;", map[string]Context{
		pullRequest + "CIRCLE_BRANCH=main": {Branch: "main"},
		pullRequest + "CIRCLE_BRANCH=b;CIRCLE_NODE_INDEX=0;CIRCLE_NODE_TOTAL=1": {
			PullRequest: 7, Branch: "b", MayBeDefaultBranch: true, SameRepository: true,
		},
		"CIRCLE_PR_NUMBER=7;CIRCLE_BRANCH=pull/7": {PullRequest: 7, Branch: "pull/7"},
		"CIRCLE_WORKFLOW_ID=b;CIRCLE_WORKFLOW_WORKSPACE_ID=a;CIRCLE_NODE_INDEX=1;CIRCLE_NODE_TOTAL=2": {
			Rerun: true, Shard: Shard{Index: 2, Count: 2},
		},
	})
}

func TestJenkins(t *testing.T) {
	expectContexts(t, "", map[string]Context{
		"JENKINS_URL=x;CHANGE_ID=7;BRANCH_NAME=PR-7": {
			PullRequest: 7, Branch: "PR-7", MergeParent: 1, SameRepository: true,
		},
		"JENKINS_URL=x;CHANGE_ID=7;CHANGE_FORK=ann":      {PullRequest: 7, MergeParent: 1},
		"JENKINS_URL=x;GIT_BRANCH=refs/tags/v1":          {Branch: "refs/tags/v1", Tag: "v1"},
		"BUILD_TAG=jenkins-a-1;GIT_BRANCH=origin/master": {Branch: "master"},
	})
}

func TestAJobKeepsItsIdentityOnEveryLine(t *testing.T) {
	const jenkinsCI = "JENKINS_URL=x;JOB_NAME=shop/main;BRANCH_NAME=main;"
	for _, c := range []struct{ job, same, other string }{
		{gitHubCI, workflowRef + "ci.yml@refs/pull/7/merge", workflowRef + "nightly.yml@refs/heads/main"},
		{"GITLAB_CI=true;CI_JOB_NAME=test 1/2;", "CI_JOB_NAME=test 2/2", "CI_JOB_NAME=test: [3.12] 1/2"},
		{jenkinsCI, "JOB_NAME=shop/PR-7;BRANCH_NAME=PR-7", "STAGE_NAME=lint"},
		{"BUILDKITE=true;BUILDKITE_COMMAND=test 3.12;", "BUILDKITE_BRANCH=b", "BUILDKITE_COMMAND=test 3.9"},
		{"CIRCLECI=true;CIRCLE_JOB=test-3.12;", "CIRCLE_BRANCH=b", "CIRCLE_JOB=test-3.9"},
	} {
		job := detect(c.job).Job
		if detect(c.job+c.same).Job != job {
			t.Errorf("%s makes another job of %s", c.same, c.job)
		}
		if detect(c.job+c.other).Job == job {
			t.Errorf("%s makes no other job of %s", c.other, c.job)
		}
	}
}
