// Package pipeline learns from a CI service's variables what is being built, and why.
//
// Start reading at [Detect]. Each service has a function that fills in a [Context].
package pipeline

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// Context describes a job. Outside CI it is zero.
type Context struct {
	// Service is the service's name, or UnknownService.
	Service string
	// PullRequest is zero if no pull request is being built.
	PullRequest int64
	// SameRepository means that the pull request is known not to be a fork's.
	SameRepository bool
	Branch, Tag    string
	// DefaultBranch is empty if the service does not tell it.
	DefaultBranch string
	// Trigger is what has started a run of a branch. It is Push if the service does not tell.
	Trigger Trigger
	// MayBeDefaultBranch means that the service builds Branch itself, and does not tell whether that is the default
	// branch. If it is, PullRequest must not count.
	MayBeDefaultBranch bool
	// Event, unless empty, names an event whose runs are never reduced, even with a pull request.
	Event string
	// MergeParent is the position, from 1, of the pull request's own commit among
	// the parents, if the service builds a merge with the target. Otherwise it is zero.
	MergeParent int
	// Merge is that merge's ID, if the service tells it. A job may check out something else.
	Merge string
	// Rerun means that the service has run this job before.
	Rerun bool
	// Shard is zero unless the service has split the job into parallel ones.
	Shard Shard

	// The rest comes from the environment, so only digests of it may be stored.

	// Job is the same for this job in every pipeline, and Step for this step of it.
	Job, Step string
	// Workflow is the path of the running GitHub workflow. In a reusable workflow, it is that of the first caller.
	Workflow string
	// Pipeline is shared by a pipeline's jobs and their retries. Attempt tells the retries apart.
	Pipeline, Attempt string
	// HiddenMatrix means that Job may be the same for several jobs of one pipeline.
	HiddenMatrix bool
}

// Trigger is the cause of a run.
type Trigger int

// The triggers. OtherTrigger is any but a push or a timer, such as a person, a release or another pipeline.
const (
	Push Trigger = iota
	Schedule
	OtherTrigger
)

// triggerOf takes a service's name for the cause of a run, and the name that it has for a push.
func triggerOf(cause, push string) Trigger {
	switch cause {
	case push, "":
		return Push
	case "schedule":
		return Schedule
	default:
		return OtherTrigger
	}
}

// UnknownService stands for any CI service whose variables cisave does not read.
const UnknownService = "an unknown CI service"

// separator joins the parts of Context.Job. No variable can hold it.
const separator = "\x00"

// JobName returns the last part of Job, which names the job within its workflow or pipeline.
func (c Context) JobName() string { return c.Job[strings.LastIndex(c.Job, separator)+1:] }

// MergedCommit returns the pull request's own commit if the given one is the service's merge, and otherwise "".
func (c Context) MergedCommit(commit string, parents []string) string {
	isOtherCommit := c.Merge != "" && c.Merge != commit
	if c.MergeParent == 0 || len(parents) != 2 || isOtherCommit {
		return ""
	}
	return parents[c.MergeParent-1]
}

// Detect reads the environment and, for what that leaves out, the checkout's pipeline files.
func Detect(getenv func(string) string, checkout fs.FS) Context {
	env := environment(getenv)
	switch {
	case env.isSet("GITHUB_ACTIONS"):
		return gitHub(env, checkout)
	case env.isSet("GITLAB_CI"):
		return gitLab(env)
	case env.isSet("BUILDKITE"):
		return buildkite(env)
	case env.isSet("CIRCLECI"):
		return circleCI(env)
	case env.isSet("JENKINS_URL") || strings.HasPrefix(env("BUILD_TAG"), "jenkins-"):
		return jenkins(env, checkout)
	case env.isSet("CI") || env.isSet("TF_BUILD") || env.isSet("TEAMCITY_VERSION"):
		// Nothing is known to tell this job from its neighbours.
		return Context{Service: UnknownService, HiddenMatrix: true}
	default:
		return Context{}
	}
}

// environment returns the value of a variable.
type environment func(name string) string

// isSet reports whether a variable has a value other than "false" and "0".
func (env environment) isSet(name string) bool {
	return !slices.Contains([]string{"", "false", "0"}, strings.ToLower(env(name)))
}

// areSame reports whether two variables are set, and have the same value.
func (env environment) areSame(first, second string) bool {
	return env(first) != "" && env(first) == env(second)
}

// joined returns the values of several variables as one text.
func (env environment) joined(names ...string) string {
	values := make([]string, len(names))
	for i, name := range names {
		values[i] = env(name)
	}
	return strings.Join(values, separator)
}

// shard reads a shard from two variables, of which the index counts from first. Without them, the job is whole.
func (env environment) shard(indexName, countName string, first int) Shard {
	index := number(env(indexName)) - first + 1
	shard, _ := NewShard(index, number(env(countName)))
	return shard
}

// number reads a positive number. It reads anything else, such as "false", as zero.
func number(text string) int {
	value, _ := strconv.Atoi(text)
	return max(value, 0)
}
