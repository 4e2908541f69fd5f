package pipeline

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

var gitLabParallel = regexp.MustCompile(` \d+/\d+$`)

func gitLab(v variables) Context {
	c := Context{
		Service: "GitLab CI", PullRequest: int64(number(cmp.Or(v("CI_MERGE_REQUEST_IID"), v("CI_EXTERNAL_PULL_REQUEST_IID")))),
		Branch: cmp.Or(v("CI_COMMIT_REF_NAME"), v("CI_COMMIT_BRANCH")), Tag: v("CI_COMMIT_TAG"), Rerun: v.isSet("CI_JOB_RETRY_COUNT"),
		Job: v("CI_JOB_NAME"), Pipeline: v("CI_PIPELINE_ID"), Attempt: v("CI_JOB_ID"),
	}
	// A matrix numbers its jobs too, but names them "test: [a, b]" and not "test 1/3".
	if gitLabParallel.MatchString(c.Job) {
		c.Job = gitLabParallel.ReplaceAllString(c.Job, "")
		c.Shard = v.shard("CI_NODE_INDEX", "CI_NODE_TOTAL", 1)
	}
	switch v("CI_MERGE_REQUEST_EVENT_TYPE") {
	case "merged_result":
		c.MergeParent = 2
	case "merge_train":
		c.MergeParent = 2
		c.Event = "a merge train"
	}
	return c
}

func buildkite(v variables) Context {
	c := Context{
		Service: "Buildkite", PullRequest: int64(number(v("BUILDKITE_PULL_REQUEST"))), Branch: v("BUILDKITE_BRANCH"), Tag: v("BUILDKITE_TAG"),
		Rerun: v.isSet("BUILDKITE_RETRY_COUNT") || v.isSet("BUILDKITE_REBUILT_FROM_BUILD_ID"),
		Shard: v.shard("BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT", 0),
		// A matrix has no variable. Its values are written into the command and the label.
		Job: v.joined("BUILDKITE_PIPELINE_SLUG", "BUILDKITE_STEP_KEY", "BUILDKITE_COMMAND"), Pipeline: v("BUILDKITE_BUILD_ID"), Attempt: v("BUILDKITE_RETRY_COUNT"),
	}
	if c.Shard.Count == 0 { // A parallel job's label may hold its number.
		c.Job += v("BUILDKITE_LABEL")
	}
	if v.isSet("BUILDKITE_PULL_REQUEST_USING_MERGE_REFSPEC") {
		c.MergeParent = 2
	} else if c.Branch != "" && c.Branch == v("BUILDKITE_PIPELINE_DEFAULT_BRANCH") {
		c.Event = "the default branch"
	}
	if v.isSet("BUILDKITE_MERGE_QUEUE_BASE_COMMIT") {
		c.Event = "a merge queue"
	}
	return c
}

func circleCI(v variables) Context {
	c := Context{
		Service: "CircleCI", PullRequest: int64(number(cmp.Or(v("CIRCLE_PR_NUMBER"), path.Base(v("CIRCLE_PULL_REQUEST"))))),
		Branch: v("CIRCLE_BRANCH"), Tag: v("CIRCLE_TAG"), Shard: v.shard("CIRCLE_NODE_INDEX", "CIRCLE_NODE_TOTAL", 0),
		Job: v("CIRCLE_JOB"), Pipeline: cmp.Or(v("CIRCLE_WORKFLOW_WORKSPACE_ID"), v("CIRCLE_WORKFLOW_ID")), Attempt: v("CIRCLE_BUILD_NUM"),
	}
	// A re-run is a new workflow in the first one's workspace.
	c.Rerun = v("CIRCLE_WORKFLOW_ID") != "" && c.Pipeline != v("CIRCLE_WORKFLOW_ID")
	// CircleCI builds branches, and names any pull request that starts from one.
	if slices.Contains([]string{"main", "master", "trunk"}, c.Branch) {
		c.PullRequest = 0
	}
	// It has no variable for the default branch. Only a fork's build has this one, and that is never of ours.
	c.MayBeDefaultBranch = c.PullRequest != 0 && v("CIRCLE_PR_NUMBER") == ""
	return c
}

var jenkinsMatrix = regexp.MustCompile(`\bmatrix\s*\{`)

func jenkins(v variables, checkout fs.FS) Context {
	c := Context{
		Service: "Jenkins", PullRequest: int64(number(v("CHANGE_ID"))), Tag: v("TAG_NAME"),
		Branch: cmp.Or(v("BRANCH_NAME"), strings.TrimPrefix(v("GIT_BRANCH"), "origin/")), Job: v("JOB_NAME"), Pipeline: v("BUILD_TAG"),
	}
	if v("BRANCH_NAME") != "" { // Each branch of a multibranch project is a job in the project's folder.
		c.Job = path.Dir(c.Job)
	}
	c.Job += "\x00" + v("STAGE_NAME")
	// Jenkins runs a build again under a new tag. Two runs under one tag may be different jobs of a
	// scripted loop, so the pass of one must not undo the failure of the other.
	c.Attempt = c.Pipeline
	if c.PullRequest != 0 {
		c.MergeParent = 1
	}
	jenkinsfile, _ := fs.ReadFile(checkout, "Jenkinsfile") // A job may be defined elsewhere.
	c.HiddenMatrix = jenkinsMatrix.Match(jenkinsfile)
	return c
}
