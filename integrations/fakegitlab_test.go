//go:build unix

package integrations

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// gitLabJob holds the parts of a job's YAML that the fake reads.
type gitLabJob struct {
	When      string
	Before    []string `yaml:"before_script"`
	Script    []string
	After     []string `yaml:"after_script"`
	Artifacts struct {
		When  string
		Paths []string
	}
	Cache []struct {
		Key, Policy, When string
		Paths             []string
	}
}

// gitLab runs the example pipeline as GitLab's runner would.
// Only caches and artifacts pass between jobs, and saving a cache replaces all of it.
type gitLab struct {
	*machine
	file struct {
		Workflow struct {
			Rules []struct{ Variables map[string]string }
		}
		Template      gitLabJob `yaml:".cisave"`
		Test, Collect gitLabJob
	}
	// caches holds a folder for each key.
	caches map[string]string
	// pipelines counts those that have run.
	pipelines int
}

type gitLabPipeline struct {
	source *gittest.Repo
	// request is the number of the merge request. It is empty on the default branch.
	request  string
	fromFork bool
	// scheduled means that a timer has started a pipeline of the default branch.
	scheduled bool
	// broken names what fails: a whole job, "JOB artifacts", or "JOB KEY" for the extraction of a cache.
	broken string

	// trigger sets these to the pipeline's variables, and the folder of its artifacts.
	values    map[string]string
	artifacts string
}

func newGitLab(t *testing.T) *gitLab {
	t.Parallel()
	g := &gitLab{machine: newMachine(t), caches: map[string]string{}}
	testenv.Check(t, yaml.Unmarshal([]byte(readFile(t, "integrations/gitlab/gitlab-ci.yml")), &g.file))
	return g
}

func (p gitLabPipeline) expand(text string) string {
	return os.Expand(text, func(name string) string { return p.values[name] })
}

// trigger runs a pipeline, and reports whether it passes. The job "collect" is allowed to fail.
func (g *gitLab) trigger(p gitLabPipeline) bool {
	g.pipelines++
	p.artifacts = g.t.TempDir()
	p.values = map[string]string{
		"GITLAB_CI":                           "true",
		"CI_DEFAULT_BRANCH":                   "main",
		"CI_COMMIT_REF_NAME":                  "main",
		"CI_PIPELINE_ID":                      fmt.Sprint(g.pipelines),
		"CI_JOB_ID":                           fmt.Sprint(g.pipelines),
		"CI_JOB_NAME":                         "test",
		"CI_JOB_NAME_SLUG":                    "test",
		"CI_JOB_STARTED_AT":                   time.Now().UTC().Format(time.RFC3339Nano),
		"CI_MERGE_REQUEST_IID":                p.request,
		"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
	}
	if p.request != "" {
		p.values["CI_MERGE_REQUEST_PROJECT_ID"] = "1"
		p.values["CI_MERGE_REQUEST_SOURCE_PROJECT_ID"] = "1"
	}
	if p.fromFork {
		p.values["CI_MERGE_REQUEST_SOURCE_PROJECT_ID"] = "2"
	}
	if p.scheduled {
		p.values["CI_PIPELINE_SOURCE"] = "schedule"
	}
	rule := g.file.Workflow.Rules[0]
	if p.request == "" {
		rule = g.file.Workflow.Rules[1]
	}
	for name, value := range rule.Variables {
		p.values[name] = p.expand(value)
	}
	test := g.file.Template
	test.Script = g.file.Test.Script
	passed := g.runJob(p, "test", test)
	if p.broken != "collect" && applies(g.file.Collect.When, passed) {
		g.runJob(p, "collect", g.file.Collect)
	}
	return passed
}

// applies reports whether a value of the keyword "when" holds after a pass or a failure.
func applies(when string, passed bool) bool {
	switch when {
	case "always":
		return true
	case "", "on_success":
		return passed
	default:
		return !passed
	}
}

func (g *gitLab) runJob(p gitLabPipeline, name string, job gitLabJob) bool {
	var variables []string
	for variable, value := range p.values {
		variables = append(variables, variable+"="+value)
	}
	dir := p.source.Clone().Dir
	for _, c := range job.Cache {
		key := p.expand(c.Key)
		if p.broken != name+" "+key {
			copyInto(g.t, g.caches[key], filepath.Join(dir, p.expand(c.Paths[0])))
		}
	}
	copyInto(g.t, p.artifacts, dir)

	script := strings.Join(slices.Concat(job.Before, job.Script), "\n")
	passed := g.shell("sh", dir, script, variables)
	g.shell("sh", dir, strings.Join(job.After, "\n"), variables)

	for _, c := range job.Cache {
		if c.Policy != "pull" && applies(c.When, passed) {
			g.caches[p.expand(c.Key)] = filepath.Join(dir, p.expand(c.Paths[0]))
		}
	}
	if p.broken != name+" artifacts" && applies(job.Artifacts.When, passed) {
		for _, path := range job.Artifacts.Paths {
			copyInto(g.t, filepath.Join(dir, path), filepath.Join(p.artifacts, path))
		}
	}
	return passed
}
