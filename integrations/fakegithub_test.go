//go:build unix

package integrations

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// gitHub runs a workflow and the action as GitHub's runner would.
type gitHub struct {
	*machine
	workflow workflow
	action   action
	// enterprise makes the server refuse the artifact actions from version 4 on. Otherwise it refuses version 3.
	enterprise bool
	// runners holds, by job, the variables that set its runner apart from a hosted one.
	runners map[string][]string

	caches    []cache
	artifacts []artifact
	runs      []workflowRun
	// requests counts the calls to the REST API, which has an hourly limit.
	requests int
	// setUps counts the steps with the ID "set-up" that have run.
	setUps int
	// outputs are those of the last "run" or "decide".
	outputs contexts
}

// workflowRun is one run of the workflow.
type workflowRun struct {
	// id counts from 1. It is set by addRun.
	id                 int
	event, eventAction string
	ref                string
	// target is the branch that a pull request is to be merged into.
	target   string
	fromFork bool
	// source is the repository that the jobs check out.
	source *gittest.Repo
	// broken lists what fails. An entry is a job's name, or "JOB PART" for a part of a job. A part is a step's ID,
	// the action of a step without an ID, or the last element of an API request's path.
	broken []string
}

func (r workflowRun) payload() string {
	head := 1
	if r.fromFork {
		head = 2
	}
	const text = `{"repository": {"default_branch": "main"},
		"pull_request": {"head": {"repo": {"id": %d}}, "base": {"repo": {"id": 1}}}}`
	return fmt.Sprintf(text, head)
}

// step, workflow and action hold the parts of the YAML files that the fake reads.
type step struct {
	ID, If, Uses, Run, Shell string
	ContinueOnError          bool `yaml:"continue-on-error"`
	With, Env                map[string]string
}

type workflow struct {
	Jobs map[string]struct {
		Strategy struct{ Matrix struct{ Shard []string } }
		Steps    []step
	}
}

type action struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []step }
}

func newGitHub(t *testing.T, workflowText string) *gitHub {
	if testing.Short() {
		t.Skip("runs many pipelines")
	}
	t.Parallel()
	g := &gitHub{machine: newMachine(t), runners: map[string][]string{}}
	testenv.Check(t, yaml.Unmarshal([]byte(workflowText), &g.workflow))
	testenv.Check(t, yaml.Unmarshal([]byte(readFile(t, "action.yml")), &g.action))
	// Hosted runners have zstd, and the fake only asks for its version.
	writeProgram(t, filepath.Join(g.bin, "zstd"), "echo 1.5.5")
	return g
}

// addRun makes a run known to the server, without running its jobs, and returns it with its ID.
func (g *gitHub) addRun(run workflowRun) workflowRun {
	run.id = len(g.runs) + 1
	g.runs = append(g.runs, run)
	return run
}

func (g *gitHub) runByID(id int) workflowRun { return g.runs[id-1] }

func (g *gitHub) lastRun() workflowRun { return g.runs[len(g.runs)-1] }

func (g *gitHub) lastArtifact() *artifact { return &g.artifacts[len(g.artifacts)-1] }

// trigger runs the workflow, and reports whether its required check passes.
func (g *gitHub) trigger(run workflowRun) bool {
	run = g.addRun(run)
	results := contexts{}
	// Each job of the workflows under test needs no others, or has a condition that lets it start after a failure.
	for _, name := range []string{"test", "unit", "plan", "slow", "result"} {
		if _, exists := g.workflow.Jobs[name]; exists {
			passed := g.runJob(run, name, results)
			results["needs."+name+".result"] = outcome(passed)
		}
	}
	return results["needs.result.result"] == "success"
}

// runJob runs a job once for each shard of its matrix, and reports whether all pass.
// The results are those of the earlier jobs.
func (g *gitHub) runJob(run workflowRun, name string, results contexts) bool {
	if slices.Contains(run.broken, name) {
		return false
	}
	job := g.workflow.Jobs[name]
	shards := job.Strategy.Matrix.Shard
	if shards == nil {
		shards = []string{""}
	}
	passed := true
	for _, shard := range shards {
		c := contexts{
			"matrix.shard":        shard,
			"toJSON(matrix)":      cmp.Or(shard, "null"),
			"github.run_id":       fmt.Sprint(run.id),
			"github.run_attempt":  "1",
			"github.event.action": run.eventAction,
			"github.event_name":   run.event,
		}
		maps.Copy(c, results)
		running := &runningJob{gitHub: g, run: run, name: name, workspace: g.t.TempDir(), temp: g.t.TempDir()}
		if !running.runSteps(job.Steps, c) {
			passed = false
		}
		if _, err := os.Lstat(filepath.Join(running.workspace, ".cisave")); err == nil {
			g.t.Errorf("the job %s left .cisave in its workspace", name)
		}
	}
	return passed
}

func outcome(succeeded bool) string {
	if succeeded {
		return "success"
	}
	return "failure"
}

// runningJob is one shard of a job, on a fresh runner.
type runningJob struct {
	*gitHub
	run                   workflowRun
	name, workspace, temp string
}

// isBroken reports whether the run lists a part of this job as broken.
func (j *runningJob) isBroken(part string) bool {
	return slices.Contains(j.run.broken, j.name+" "+part)
}

// runningStep is a step whose expressions have been evaluated.
type runningStep struct {
	step
	// name and version are those of the action that it uses.
	name, version string
	with          contexts
	variables     []string
	outputFile    string
	broken        bool
}

// runSteps reports whether the steps pass, and adds their outcomes and outputs to the contexts.
// After a failure, it runs only the steps whose condition has always() or failure().
func (j *runningJob) runSteps(steps []step, c contexts) bool {
	passed := true
	for _, s := range steps {
		c["steps."+s.ID+".outcome"] = "skipped"
		if !passed && !strings.Contains(s.If, "always()") && !strings.Contains(s.If, "failure()") {
			continue
		}
		c["failure()"] = ""
		if !passed {
			c["failure()"] = "true"
		}
		if s.If != "" && c.evaluate(s.If) == "" {
			continue
		}
		if s.ID == "set-up" {
			j.setUps++
		}
		running := j.prepareStep(s, c)
		succeeded := j.execute(running, c)
		c["steps."+s.ID+".outcome"] = outcome(succeeded)
		outputs := testenv.Must(os.ReadFile(running.outputFile))(j.t)
		for line := range strings.Lines(string(outputs)) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			c["steps."+s.ID+".outputs."+name] = value
		}
		if !succeeded && !s.ContinueOnError {
			passed = false
		}
	}
	return passed
}

func (j *runningJob) prepareStep(s step, c contexts) runningStep {
	running := runningStep{step: s, with: contexts{}, outputFile: testenv.WriteFile(j.t, "outputs", "")}
	running.name, running.version, _ = strings.Cut(s.Uses, "@")
	running.broken = j.isBroken(cmp.Or(s.ID, running.name))
	for name, value := range s.With {
		running.with[name] = c.expand(value)
	}
	running.variables = append([]string{
		"GITHUB_ACTIONS=true",
		"GITHUB_ACTION_PATH=" + testenv.Root(),
		"GITHUB_WORKFLOW=CI",
		"GITHUB_JOB=" + j.name,
		"GITHUB_EVENT_NAME=" + j.run.event,
		"GITHUB_EVENT_PATH=" + testenv.WriteFile(j.t, "event.json", j.run.payload()),
		"GITHUB_REF=" + j.run.ref,
		"GITHUB_BASE_REF=" + j.run.target,
		"GITHUB_RUN_ID=" + fmt.Sprint(j.run.id),
		"GITHUB_RUN_ATTEMPT=1",
		"GITHUB_OUTPUT=" + running.outputFile,
		"GITHUB_WORKSPACE=" + j.workspace,
		"RUNNER_TEMP=" + j.temp,
	}, j.runners[j.name]...)
	for name, value := range s.Env {
		running.variables = append(running.variables, name+"="+c.expand(value))
	}
	return running
}

// execute runs a step's script, or the fake of its action, and reports whether that succeeds.
func (j *runningJob) execute(s runningStep, c contexts) bool {
	switch s.name {
	case "":
		shell := c.expand(cmp.Or(s.Shell, "sh"))
		return !s.broken && j.shell(shell, j.workspace, s.Run, s.variables)
	case "actions/checkout":
		j.checkOut(s)
	case "cisave/cisave":
		return j.useAction(s, c)
	case "actions/cache/restore":
		j.restoreCache(s)
	case "actions/cache/save":
		j.saveCache(s)
	case "actions/upload-artifact":
		return j.reachesArtifacts(s) && j.uploadArtifact(s)
	case "actions/download-artifact":
		return j.reachesArtifacts(s) && j.downloadArtifacts(s)
	case "actions/github-script":
		return j.runScript(s)
	default:
		j.t.Fatalf("the fake does not know %s", s.name)
	}
	return true
}

func (j *runningJob) checkOut(s runningStep) {
	if s.with["fetch-depth"] == "0" {
		j.workspace = j.run.source.Clone().Dir
	} else {
		j.workspace = j.run.source.Clone("--depth=1").Dir
	}
}

// useAction runs the steps of action.yml.
func (j *runningJob) useAction(s runningStep, c contexts) bool {
	inner := maps.Clone(c)
	maps.DeleteFunc(inner, func(name, _ string) bool { return strings.HasPrefix(name, "steps.") })
	for input, definition := range j.action.Inputs {
		inner["inputs."+input] = cmp.Or(s.with[input], c.expand(definition.Default))
	}
	passed := j.runSteps(j.action.Runs.Steps, inner)
	if inner["inputs.step"] != "collect" {
		j.outputs = contexts{}
		for name, output := range j.action.Outputs {
			j.outputs[name] = inner.expand(output.Value)
			c["steps."+s.ID+".outputs."+name] = j.outputs[name]
		}
	}
	return passed
}
