//go:build unix

package integrations

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/gittest"
)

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
		Key, Policy string
		Paths       []string
	}
}

type gitLabFile struct {
	Workflow struct {
		Rules []struct{ Variables map[string]string }
	}
	Template      gitLabJob `yaml:".cisave"`
	Test, Collect gitLabJob
}

// gitLab runs the example. Its caches are replaced whole, and nothing but artifacts passes between jobs.
type gitLab struct {
	machine
	caches    map[string]string
	pipelines int
}

func (g *gitLab) trigger(source *gittest.Repo, request string) (passed bool) {
	g.pipelines++
	file := readYAML[gitLabFile](g.t, "integrations/gitlab/gitlab-ci.yml")
	values := map[string]string{
		"GITLAB_CI": "true", "CI_DEFAULT_BRANCH": "main", "CI_COMMIT_REF_NAME": "main", "CI_PIPELINE_ID": fmt.Sprint(g.pipelines), "CI_JOB_ID": fmt.Sprint(g.pipelines),
		"CI_JOB_NAME": "test", "CI_JOB_STARTED_AT": time.Now().UTC().Format(time.RFC3339), "CI_MERGE_REQUEST_IID": request, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
	}
	expand := func(text string) string { return os.Expand(text, func(name string) string { return values[name] }) }
	for name, value := range file.Workflow.Rules[map[bool]int{true: 1}[request == ""]].Variables {
		values[name] = expand(value)
	}
	var variables []string
	for name, value := range values {
		variables = append(variables, name+"="+value)
	}
	artifacts, test := g.t.TempDir(), file.Template
	test.Script, passed = file.Test.Script, true
	for _, job := range []gitLabJob{test, file.Collect} {
		if !passed && job.When != "always" {
			continue
		}
		dir := source.Clone().Dir
		copyInto(g.t, artifacts, dir)
		for _, c := range job.Cache {
			copyInto(g.t, g.caches[expand(c.Key)], filepath.Join(dir, expand(c.Paths[0])))
		}
		passed = g.shell(dir, strings.Join(slices.Concat(job.Before, job.Script), "\n"), variables) && passed
		g.shell(dir, strings.Join(job.After, "\n"), variables)
		for _, path := range job.Artifacts.Paths {
			if passed || job.Artifacts.When == "always" {
				copyInto(g.t, filepath.Join(dir, path), filepath.Join(artifacts, path))
			}
		}
		for _, c := range job.Cache {
			if c.Policy != "pull" {
				g.caches[expand(c.Key)] = filepath.Join(dir, expand(c.Paths[0]))
			}
		}
	}
	return passed
}

func TestGitLabPipeline(t *testing.T) {
	t.Parallel()
	g, r := &gitLab{machine: newMachine(t), caches: map[string]string{}}, newProject(t)
	expect := func(what, request string, passes bool, want ran) {
		t.Helper()
		if passed, got := g.trigger(r, request), g.testsRan(); passed != passes || !maps.Equal(got, want) {
			t.Fatalf("%s: passed is %v and %v ran, want %v and %v", what, passed, got, passes, want)
		}
	}
	expect("the first push", "", true, ran{"a": 1, "b": 1})
	r.Git("checkout", "-qb", "topic")
	r.Commit("Break a", setValue("a", "9"))
	expect("a merge request, from the target's base", "1", false, ran{"a": 1})
	r.Commit("Mend a", setValue("a", "2"))
	expect("the failure was kept", "1", true, ran{"a": 1, "b": 1})
	r.Commit("Docs", files{"README.md": "x"})
	expect("its own last run is the base", "1", true, ran{})
	expect("that vouches for no other request", "2", true, ran{"a": 1})
}
