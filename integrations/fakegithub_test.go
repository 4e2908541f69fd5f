//go:build unix

package integrations

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// gitHub runs the example workflow and the action under GitHub's rules. A cache
// never changes, and is seen only from its own ref, from pull requests into that
// ref and, if it is the default branch's, from everywhere. The nearest scope wins.
// A step runs after a failure only if it says always(). Artifacts' names are unique in a run.
type gitHub struct {
	machine
	caches    []cache
	artifacts []artifact
	runs      []workflowRun
	// api holds the answers of the fake gh, and the artifacts' files.
	api string
}

type cache struct{ ref, key, folder string }

type identified struct {
	ID int `json:"id"`
}

type artifact struct {
	ID   int        `json:"id"`
	Name string     `json:"name"`
	Run  identified `json:"workflow_run"`
}

type workflowRun struct {
	ID         int        `json:"id"`
	Event      string     `json:"event"`
	Repository identified `json:"repository"`
	Head       identified `json:"head_repository"`

	ref, baseRef string
	source       *gittest.Repo
	// skipJob names a job that fails before its first step.
	skipJob string
}

type step struct {
	ID, If, Uses, Run string
	ContinueOnError   bool `yaml:"continue-on-error"`
	With, Env         map[string]string
}

type workflow struct {
	Jobs map[string]struct {
		If       string
		Strategy struct{ Matrix struct{ Shard []string } }
		Steps    []step
	}
}

type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []step }
}

const fakeGH = `#!/bin/bash
case "$*" in
  "run download"*) mkdir -p "$9" && cp "$API/$3/$7"/* "$9" ;;
  *"/runs?"*) cat "$API/runs" ;;
  *"/runs/$GITHUB_RUN_ID/artifacts?"*) jq ".artifacts |= map(select(.workflow_run.id == $GITHUB_RUN_ID))" "$API/artifacts" ;;
  *"/actions/artifacts?"*) cat "$API/artifacts" ;;
  *) exit 1 ;;
esac`

func newGitHub(t *testing.T) *gitHub {
	testenv.Program(t, "jq")
	g := &gitHub{machine: newMachine(t), api: t.TempDir(), artifacts: []artifact{}}
	testenv.Check(t, os.WriteFile(filepath.Join(g.bin, "gh"), []byte(fakeGH), 0o700))
	testenv.Check(t, os.WriteFile(filepath.Join(g.api, "event"), []byte(`{"repository": {"default_branch": "main"}}`), 0o600))
	return g
}

// contexts holds the values that expressions can name.
type contexts map[string]string

var expression = regexp.MustCompile(`\$\{\{(.*?)\}\}`)

func (c contexts) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(found string) string { return c.evaluate(found[3 : len(found)-2]) })
}

// evaluate knows ||, &&, == and !=, without brackets. False is "".
func (c contexts) evaluate(text string) string {
	truth := map[bool]string{true: "true"}
	if left, right, found := strings.Cut(text, "||"); found {
		return cmp.Or(c.evaluate(left), c.evaluate(right))
	}
	if left, right, found := strings.Cut(text, "&&"); found {
		return map[bool]string{true: c.evaluate(right)}[c.evaluate(left) != ""]
	}
	for operator, equal := range map[string]bool{"==": true, "!=": false} {
		if left, right, found := strings.Cut(text, operator); found {
			return truth[(c.evaluate(left) == c.evaluate(right)) == equal]
		}
	}
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "'") {
		return strings.Trim(text, "'")
	}
	return cmp.Or(c[text], truth[text == "always()"])
}

// trigger runs the workflow, and reports whether its required check passes.
func (g *gitHub) trigger(run workflowRun) bool {
	run.ID, run.Repository.ID, run.Head.ID = len(g.runs)+1, 1, cmp.Or(run.Head.ID, 1)
	g.runs = append(g.runs, run)
	jobs, results := readYAML[workflow](g.t, "integrations/github/workflow.yml").Jobs, contexts{}
	for _, name := range []string{"unit", "plan", "slow", "result"} {
		job := jobs[name]
		// Without a condition of its own, a job is skipped once one before it has failed.
		starts := name != run.skipJob && (job.If != "" || name == "plan" || !slices.Contains(slices.Collect(maps.Values(results)), "failure"))
		shards, passed := job.Strategy.Matrix.Shard, starts
		if shards == nil {
			shards = []string{""}
		}
		for _, shard := range shards {
			c := contexts{"matrix.shard": shard, "toJSON(matrix)": cmp.Or(shard, "null"), "github.run_id": fmt.Sprint(run.ID), "github.run_attempt": "1"}
			maps.Copy(c, results)
			j := &runningJob{gitHub: g, run: run, name: name, workspace: g.t.TempDir(), temp: g.t.TempDir()}
			passed = starts && j.steps(job.Steps, c) && passed
		}
		results["needs."+name+".result"] = map[bool]string{true: "success", false: "failure"}[passed]
	}
	return results["needs.result.result"] == "success"
}

type runningJob struct {
	*gitHub
	run                   workflowRun
	name, workspace, temp string
}

func (j *runningJob) steps(steps []step, c contexts) (passed bool) {
	passed = true
	for _, s := range steps {
		if (!passed && !strings.Contains(s.If, "always()")) || (s.If != "" && c.evaluate(s.If) == "") {
			continue
		}
		with := contexts{}
		for name, value := range s.With {
			with[name] = c.expand(value)
		}
		uses, _, _ := strings.Cut(s.Uses, "@")
		succeeded := (uses == "" && j.script(s, c)) || (uses != "" && j.use(uses, with, c))
		passed = passed && (succeeded || s.ContinueOnError)
	}
	return passed
}

func (j *runningJob) script(s step, c contexts) bool {
	outputs := testenv.WriteFile(j.t, "outputs", "")
	runs, artifacts := testenv.Must(json.Marshal(j.runs))(j.t), testenv.Must(json.Marshal(j.artifacts))(j.t)
	testenv.Check(j.t, os.WriteFile(filepath.Join(j.api, "runs"), fmt.Appendf(nil, `{"workflow_runs": %s}`, runs), 0o600))
	testenv.Check(j.t, os.WriteFile(filepath.Join(j.api, "artifacts"), fmt.Appendf(nil, `{"artifacts": %s}`, artifacts), 0o600))
	variables := []string{
		"API=" + j.api, "GITHUB_ACTIONS=true", "GITHUB_ACTION_PATH=" + testenv.Root(), "GITHUB_WORKFLOW=CI", "GITHUB_JOB=" + j.name, "GITHUB_REPOSITORY=o/r",
		"GITHUB_EVENT_NAME=" + j.run.Event, "GITHUB_EVENT_PATH=" + filepath.Join(j.api, "event"), "GITHUB_REF=" + j.run.ref, "GITHUB_BASE_REF=" + j.run.baseRef,
		"GITHUB_RUN_ID=" + fmt.Sprint(j.run.ID), "GITHUB_RUN_ATTEMPT=1", "GITHUB_OUTPUT=" + outputs, "GITHUB_WORKSPACE=" + j.workspace, "RUNNER_TEMP=" + j.temp,
	}
	for name, value := range s.Env {
		variables = append(variables, name+"="+c.expand(value))
	}
	passed := j.shell(j.workspace, s.Run, variables)
	for line := range strings.Lines(string(testenv.Must(os.ReadFile(outputs))(j.t))) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		c["steps."+s.ID+".outputs."+name] = value
	}
	return passed
}

func (j *runningJob) use(name string, with, c contexts) bool {
	path := with["path"]
	if !filepath.IsAbs(path) {
		path = filepath.Join(j.workspace, path)
	}
	stored := filepath.Join(j.api, fmt.Sprint(j.run.ID), with["name"])
	switch name {
	case "actions/checkout":
		j.workspace = j.run.source.Clone(map[bool][]string{false: {"--depth=1"}}[with["fetch-depth"] == "0"]...).Dir
	case "cisave/cisave":
		composite, inner := readYAML[action](j.t, "action.yml"), maps.Clone(c)
		for input, about := range composite.Inputs {
			inner["inputs."+input] = cmp.Or(with[input], c.expand(about.Default))
		}
		return j.steps(composite.Runs.Steps, inner)
	case "actions/cache/restore":
		for _, ref := range []string{j.run.ref, "refs/heads/" + j.run.baseRef, "refs/heads/main"} {
			for _, found := range slices.Backward(j.caches) {
				if found.ref == ref && strings.HasPrefix(found.key, with["restore-keys"]) {
					return copyInto(j.t, found.folder, path)
				}
			}
		}
	case "actions/cache/save":
		saved := cache{j.run.ref, with["key"], j.t.TempDir()}
		if !slices.ContainsFunc(j.caches, func(c cache) bool { return c.ref == saved.ref && c.key == saved.key }) && copyInto(j.t, path, saved.folder) {
			j.caches = append(j.caches, saved)
		}
	case "actions/upload-artifact":
		if _, err := os.Stat(stored); err == nil && with["overwrite"] != "true" {
			return false
		}
		if copyInto(j.t, path, stored) {
			j.artifacts = append(j.artifacts, artifact{len(j.artifacts) + 1, with["name"], identified{j.run.ID}})
		}
	case "actions/download-artifact":
		return copyInto(j.t, stored, path)
	default:
		j.t.Fatalf("the fake does not know %s", name)
	}
	return true
}
