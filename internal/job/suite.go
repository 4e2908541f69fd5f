package job

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/pipeline"
)

// matrixVariable holds a job's matrix values, in any form, where the CI service does not tell them.
const matrixVariable = "CISAVE_MATRIX"

const platform = runtime.GOOS + "/" + runtime.GOARCH

// runnerOptions are the variables that change what a command builds or runs as flags would.
var runnerOptions = []string{"GOFLAGS", "GOOS", "GOARCH", "CGO_ENABLED", "PYTEST_ADDOPTS", "SPEC_OPTS", "BUNDLE_GEMFILE", "MAVEN_ARGS", "TOXENV"}

// NamedSuite returns the suite that --suite names, outside a matrix.
func NamedSuite(name string) history.Suite {
	return history.Suite{ID: digest("named", name, ""), Label: history.WithoutAddresses(name)}
}

// Suite identifies the job. Commands and variables may hold secrets, so only their digest is kept.
func (w *Workspace) Suite() history.Suite {
	matrix := w.Getenv(matrixVariable)
	if name := w.Job.Suite; name != "" {
		suite := NamedSuite(name)
		if matrix != "" {
			suite.ID = digest("named", name, matrix)
			suite.Label += " " + suite.ID[:6]
		}
		return suite
	}
	program := "a job"
	parts := []string{w.CI.Service, w.CI.Job, matrix, fmt.Sprint(w.Unidentified() != ""), w.Folder, platform}
	// decide and record are different steps, and may be given different variables.
	if len(w.Command) > 0 {
		program = filepath.Base(w.Command[0])
		parts = slices.Concat(parts, []string{w.CI.Step}, w.commandParts())
	}
	id := w.portableDigest(parts)
	return history.Suite{ID: id, Label: fmt.Sprintf("%s in %s on %s %.6s", program, w.Folder, platform, id)}
}

// NamesOtherSuite reports whether this job's --suite is not the one that a plan was made for.
// Their matrix values may differ, since shards are often the jobs of a matrix.
func (w *Workspace) NamesOtherSuite(plan Plan) bool {
	planned := plan.Subject.Suite
	named := NamedSuite(w.Job.Suite)
	inMatrix := fmt.Sprintf("%s %.6s", named.Label, planned.ID)
	return w.Job.Suite != "" && planned.ID != "" && planned.ID != named.ID && planned.Label != inMatrix
}

// Follower tells this job from others that follow the same plan, and so are recorded under its suite.
// It leaves out the workflow, since one suite may run in several. `list` and `record` give the same value.
func (w *Workspace) Follower() string {
	if w.Job.Suite != "" && len(w.Command) > 0 {
		return w.Suite().ID
	}
	parts := []string{w.CI.JobName(), w.Getenv(matrixVariable), platform}
	if len(w.Command) > 0 {
		parts = slices.Concat(parts, []string{w.Folder}, w.commandParts())
	}
	return w.portableDigest(parts)
}

// WhyNotVouchedFor says why a plan's base may have been passed by another job than this one, or returns "".
func (w *Workspace) WhyNotVouchedFor(plan Plan) string {
	// The matrix of a sharded plan's jobs is taken to be that of the shards.
	unsharded := plan.Shards == 1
	hasOwnMatrix := w.Getenv(matrixVariable) != "" && w.Suite().ID != plan.Subject.Suite.ID
	switch {
	case unsharded && w.CI.Service != pipeline.UnknownService && w.Unidentified() != "":
		return w.Unidentified()
	case len(plan.Followers) > 0 && !slices.Contains(plan.Followers, w.Follower()):
		return "other jobs or commands passed the base (if this one only looks different, give `run` --suite)"
	case len(plan.Followers) == 0 && unsharded && hasOwnMatrix:
		return "the base was not passed with this job's matrix values"
	}
	return ""
}

// commandParts returns the command, and the variables that act as its flags.
func (w *Workspace) commandParts() []string {
	parts := slices.Clone(w.Command)
	for _, name := range runnerOptions {
		parts = append(parts, w.Getenv(name))
	}
	return parts
}

// portableDigest leaves out the repository's place, since runners check out to different ones.
func (w *Workspace) portableDigest(parts []string) string {
	portable := make([]string, len(parts))
	for i, part := range parts {
		portable[i] = strings.ReplaceAll(part, w.Repo.Root()+"/", "")
	}
	return digest(portable...)
}

// Unidentified says why this job cannot be told from others, or returns "". Such a job has no stored base.
func (w *Workspace) Unidentified() string {
	switch {
	case !w.CI.HiddenMatrix || w.Job.Suite != "" || w.Getenv(matrixVariable) != "":
		return ""
	case w.CI.Service == pipeline.UnknownService:
		return "on this CI service cisave cannot tell one job from another; give each its own --suite NAME"
	}
	return fmt.Sprintf("this job may be one of a matrix, whose values %s does not tell; put them in %s, or give each job its own --suite NAME", w.CI.Service, matrixVariable)
}
