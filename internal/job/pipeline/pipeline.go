// Package pipeline learns from a CI service's variables what is being built, and why.
package pipeline

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// Context describes a job. Outside CI it is zero.
type Context struct {
	// Service may be UnknownService.
	Service     string
	PullRequest int64
	Branch, Tag string
	// MayBeDefaultBranch means that this is a build of Branch, which the service does not say is not the default one.
	MayBeDefaultBranch bool
	// Event, unless empty, names an event whose runs are never reduced, even with a pull request.
	Event string
	// MergeParent is the position, from 1, of the pull request's own commit among
	// the parents, if the service builds a merge with the target. Otherwise it is zero.
	MergeParent int
	// Merge is that merge's ID, if the service tells it. A job may check out something else.
	Merge string
	Rerun bool
	Shard Shard

	// The rest comes from the environment, so only digests of it may be stored.

	// Job is the same for this job in every pipeline, and Step for this step of it.
	Job, Step string
	// Pipeline is shared by a pipeline's jobs and their retries. Attempt tells the retries apart.
	Pipeline, Attempt string
	// HiddenMatrix means that Job may be the same for several jobs of one pipeline.
	HiddenMatrix bool
}

// JobName returns the last part of Job, which names the job within its workflow or pipeline.
func (c Context) JobName() string { return c.Job[strings.LastIndexByte(c.Job, 0)+1:] }

// UnknownService stands for any CI service whose variables cisave does not read.
const UnknownService = "an unknown CI service"

// Shard is part Index, from 1, of Count. The zero Shard is the whole.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// MaxShards bounds Shard.Count.
const MaxShards = 1000

// NewShard returns the zero Shard for 1 of 1.
func NewShard(index, count int) (Shard, error) {
	if index < 1 || index > count || count > MaxShards {
		return Shard{}, fmt.Errorf("a shard is written I/N, with I from 1 to N and N at most %d", MaxShards)
	}
	if count == 1 {
		return Shard{}, nil
	}
	return Shard{index, count}, nil
}

// String, Set and Type make a Shard a flag.
func (s *Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Set reads I/N.
func (s *Shard) Set(text string) (err error) {
	index, count, _ := strings.Cut(text, "/")
	*s, err = NewShard(number(index), number(count))
	return err
}

// Type names the value in help texts.
func (*Shard) Type() string { return "I/N" }

// number reads anything else, such as "false", as zero.
func number(text string) int {
	value, _ := strconv.Atoi(text)
	return max(value, 0)
}

// variables looks up the environment.
type variables func(name string) string

func (v variables) isSet(name string) bool {
	return !slices.Contains([]string{"", "false", "0"}, strings.ToLower(v(name)))
}

func (v variables) joined(names ...string) string {
	values := make([]string, len(names))
	for i, name := range names {
		values[i] = v(name)
	}
	return strings.Join(values, "\x00")
}

// shard reads an index that counts from first.
func (v variables) shard(index, count string, first int) Shard {
	shard, _ := NewShard(number(v(index))-first+1, number(v(count))) // Without them, the job is whole.
	return shard
}

// Detect reads the environment and, for what that leaves out, the checkout's pipeline files.
func Detect(getenv func(string) string, checkout fs.FS) Context {
	switch v := variables(getenv); {
	case v.isSet("GITHUB_ACTIONS"):
		return gitHub(v, checkout)
	case v.isSet("GITLAB_CI"):
		return gitLab(v)
	case v.isSet("BUILDKITE"):
		return buildkite(v)
	case v.isSet("CIRCLECI"):
		return circleCI(v)
	case v.isSet("JENKINS_URL") || strings.HasPrefix(v("BUILD_TAG"), "jenkins-"):
		return jenkins(v, checkout)
	case v.isSet("CI") || v.isSet("TF_BUILD") || v.isSet("TEAMCITY_VERSION"):
		// Nothing is known to tell this job from its neighbours.
		return Context{Service: UnknownService, HiddenMatrix: true}
	}
	return Context{}
}
