package decision

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/pipeline"
)

// matrixVariable holds a job's matrix values, in any form, where the CI service does not tell them.
const matrixVariable = "CISAVE_MATRIX"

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
	platform, program := runtime.GOOS+"/"+runtime.GOARCH, "a job"
	parts := []string{w.CI.Service, w.CI.Job, matrix, fmt.Sprint(w.Unidentified() != ""), w.Folder, platform}
	// decide and record are different steps, and may be given different variables.
	if len(w.Command) > 0 {
		program = filepath.Base(w.Command[0])
		parts = append(append(parts, w.CI.Step), w.Command...)
		for _, name := range runnerOptions {
			parts = append(parts, w.Getenv(name))
		}
	}
	// Runners check out to different places.
	for i := range parts {
		parts[i] = strings.ReplaceAll(parts[i], w.Repo.Root()+"/", "")
	}
	id := digest(parts...)
	return history.Suite{ID: id, Label: fmt.Sprintf("%s in %s on %s %.6s", program, w.Folder, platform, id)}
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
