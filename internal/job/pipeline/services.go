package pipeline

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// gitLabParallel matches the end of a parallel job's name, such as "test 1/3".
// A matrix numbers its jobs too, but names them "test: [a, b]".
var gitLabParallel = regexp.MustCompile(` \d+/\d+$`)

func gitLab(env environment) Context {
	mergeRequest := cmp.Or(env("CI_MERGE_REQUEST_IID"), env("CI_EXTERNAL_PULL_REQUEST_IID"))
	c := Context{
		Service:     "GitLab CI",
		PullRequest: int64(number(mergeRequest)),
		Branch:      cmp.Or(env("CI_COMMIT_REF_NAME"), env("CI_COMMIT_BRANCH")),
		Tag:         env("CI_COMMIT_TAG"),
		Rerun:       env.isSet("CI_JOB_RETRY_COUNT"),
		Job:         env("CI_JOB_NAME"),
		Pipeline:    env("CI_PIPELINE_ID"),
		Attempt:     env("CI_JOB_ID"),

		DefaultBranch: env("CI_DEFAULT_BRANCH"),
		Trigger:       triggerOf(env("CI_PIPELINE_SOURCE"), "push"),
	}
	c.SameRepository = env.areSame("CI_MERGE_REQUEST_SOURCE_PROJECT_ID", "CI_MERGE_REQUEST_PROJECT_ID") ||
		env.areSame("CI_EXTERNAL_PULL_REQUEST_SOURCE_REPOSITORY", "CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY")
	if gitLabParallel.MatchString(c.Job) {
		c.Job = gitLabParallel.ReplaceAllString(c.Job, "")
		c.Shard = env.shard("CI_NODE_INDEX", "CI_NODE_TOTAL", 1)
	}

	switch env("CI_MERGE_REQUEST_EVENT_TYPE") {
	case "merged_result":
		c.MergeParent = 2
	case "merge_train":
		c.MergeParent = 2
		c.Event = "a merge train"
	}
	return c
}

func buildkite(env environment) Context {
	c := Context{
		Service:     "Buildkite",
		PullRequest: int64(number(env("BUILDKITE_PULL_REQUEST"))),
		Branch:      env("BUILDKITE_BRANCH"),
		Tag:         env("BUILDKITE_TAG"),
		Rerun:       env.isSet("BUILDKITE_RETRY_COUNT") || env.isSet("BUILDKITE_REBUILT_FROM_BUILD_ID"),
		Shard:       env.shard("BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT", 0),
		Job:         env.joined("BUILDKITE_PIPELINE_SLUG", "BUILDKITE_STEP_KEY", "BUILDKITE_COMMAND"),
		Pipeline:    env("BUILDKITE_BUILD_ID"),
		Attempt:     env("BUILDKITE_RETRY_COUNT"),

		DefaultBranch:  env("BUILDKITE_PIPELINE_DEFAULT_BRANCH"),
		Trigger:        triggerOf(env("BUILDKITE_SOURCE"), "webhook"),
		SameRepository: isSameRepository(env("BUILDKITE_PULL_REQUEST_REPO"), env("BUILDKITE_REPO")),
	}
	// A matrix has no variable, and its values are written into the command and the label.
	// But the label of a parallel job may hold its number, which must not make it another job.
	if c.Shard.IsWhole() {
		c.Job += env("BUILDKITE_LABEL")
	}

	if env.isSet("BUILDKITE_PULL_REQUEST_USING_MERGE_REFSPEC") {
		c.MergeParent = 2
	} else if c.PullRequest != 0 && c.Branch != "" && c.Branch == c.DefaultBranch {
		c.Event = "the default branch"
	}
	if env.isSet("BUILDKITE_MERGE_QUEUE_BASE_COMMIT") {
		c.Event = "a merge queue"
	}
	return c
}

// repositoryAddress matches the host and the path of a clone's address, in the form of a URL or in that of scp.
var repositoryAddress = regexp.MustCompile(`^(?:\w+://)?(?:[^@/]+@)?([^:/]+)[:/](.+?)(?:\.git)?/?$`)

func isSameRepository(first, second string) bool {
	plain := func(address string) string { return repositoryAddress.ReplaceAllString(address, "$1/$2") }
	return first != "" && plain(first) == plain(second)
}

func circleCI(env environment) Context {
	forkNumber := env("CIRCLE_PR_NUMBER")
	pullRequest := cmp.Or(forkNumber, path.Base(env("CIRCLE_PULL_REQUEST")))
	workflow := env("CIRCLE_WORKFLOW_ID")
	c := Context{
		Service:     "CircleCI",
		PullRequest: int64(number(pullRequest)),
		Branch:      env("CIRCLE_BRANCH"),
		Tag:         env("CIRCLE_TAG"),
		Shard:       env.shard("CIRCLE_NODE_INDEX", "CIRCLE_NODE_TOTAL", 0),
		Job:         env("CIRCLE_JOB"),
		Pipeline:    cmp.Or(env("CIRCLE_WORKFLOW_WORKSPACE_ID"), workflow),
		Attempt:     env("CIRCLE_BUILD_NUM"),
	}
	// A re-run is a new workflow in the first one's workspace.
	c.Rerun = workflow != "" && c.Pipeline != workflow

	// CircleCI builds branches, and names any pull request that starts from the one that it builds.
	// It has no variable for the default branch, but a fork's build is never of that.
	if slices.Contains([]string{"main", "master", "trunk"}, c.Branch) {
		c.PullRequest = 0
	}
	c.MayBeDefaultBranch = c.PullRequest != 0 && forkNumber == ""
	c.SameRepository = c.MayBeDefaultBranch && !strings.HasPrefix(c.Branch, "pull/")
	return c
}

var jenkinsMatrix = regexp.MustCompile(`\bmatrix\s*\{`)

func jenkins(env environment, checkout fs.FS) Context {
	project := env("JOB_NAME")
	if env("BRANCH_NAME") != "" {
		// Each branch of a multibranch project is a job in the project's folder.
		project = path.Dir(project)
	}
	jenkinsfile, _ := fs.ReadFile(checkout, "Jenkinsfile") // The job may be defined elsewhere.

	c := Context{
		Service:      "Jenkins",
		PullRequest:  int64(number(env("CHANGE_ID"))),
		Branch:       cmp.Or(env("BRANCH_NAME"), strings.TrimPrefix(env("GIT_BRANCH"), "origin/")),
		Tag:          env("TAG_NAME"),
		Job:          project + separator + env("STAGE_NAME"),
		Pipeline:     env("BUILD_TAG"),
		HiddenMatrix: jenkinsMatrix.Match(jenkinsfile),
	}
	// Jenkins runs a build again under a new tag. Two runs under one tag may be different jobs of a
	// scripted loop, so the pass of one must not undo the failure of the other.
	c.Attempt = c.Pipeline
	if c.PullRequest != 0 {
		c.MergeParent = 1
		c.SameRepository = env("CHANGE_FORK") == ""
	}
	// Outside a multibranch project, a tag is given as the branch.
	if tag, isTag := strings.CutPrefix(strings.TrimPrefix(c.Branch, "refs/"), "tags/"); isTag {
		c.Tag = tag
	}
	return c
}
