package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/job/pipeline"
)

// Stores hold the identities that this file makes. Any change to the parts of a digest, or to their order, would cut
// every suite off from its recorded runs.

// matrixVariable holds a job's matrix values, in any form, where the CI service does not tell them.
const matrixVariable = "CISAVE_MATRIX"

const platform = runtime.GOOS + "/" + runtime.GOARCH

// runnerOptions are the variables that change what a command builds or runs as flags would.
// The list is a part of every suite's identity, so it cannot grow with the list of runners.
var runnerOptions = []string{
	"GOFLAGS", "GOOS", "GOARCH", "CGO_ENABLED",
	"PYTEST_ADDOPTS", "SPEC_OPTS", "BUNDLE_GEMFILE", "MAVEN_ARGS", "TOXENV",
}

// Digest identifies a list of texts without revealing them. Commands and variables may hold secrets, so the history
// keeps only their digests.
func Digest(parts ...string) string {
	const length = 12
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:length])
}

// NamedSuite returns the suite that --suite names, outside a matrix.
func NamedSuite(name string) history.Suite {
	return history.Suite{ID: Digest("named", name, ""), Label: history.WithoutAddresses(name)}
}

// labelInMatrix returns the label of a named suite that has matrix values, and so another ID than [NamedSuite] gives.
func labelInMatrix(name, id string) string {
	return fmt.Sprintf("%s %.6s", NamedSuite(name).Label, id)
}

// InnerSuite is the suite of a runner that a wrapper has started.
type InnerSuite struct {
	ID, Label string
	Traits    Traits
}

// Suite identifies the job. Only the runs of its own suite can vouch for its tests.
func (w *Workspace) Suite() history.Suite {
	var suite history.Suite
	switch {
	case w.StandsInFor != nil:
		return *w.StandsInFor
	case w.Inner != nil:
		suite = history.Suite{ID: w.Inner.ID, Label: w.Inner.Label}
	case w.SuiteName == "":
		suite = history.Suite{ID: w.unnamedSuiteID(), Label: w.label()}
	case w.HasMatrixValues():
		id := Digest("named", w.SuiteName, w.Getenv(matrixVariable))
		suite = history.Suite{ID: id, Label: labelInMatrix(w.SuiteName, id)}
	default:
		suite = NamedSuite(w.SuiteName)
	}
	suite.Traits = w.Traits().String()
	return suite
}

// StandingInFor returns a workspace without a command, which has the identity and the scope of a recorded suite.
func (w *Workspace) StandingInFor(suite history.Suite) *Workspace {
	other := *w
	other.Command = nil
	other.StandsInFor = &suite
	name, isInMatrix := strings.CutSuffix(suite.Label, labelInMatrix("", suite.ID))
	other.SuiteName = name
	// The label of a suite without a name must not pass for a name that the configuration has.
	if !isInMatrix && NamedSuite(name).ID != suite.ID {
		other.SuiteName = suite.ID
	}
	return &other
}

// unnamedSuiteID makes an identity from the CI job, the folder, the platform and the command.
func (w *Workspace) unnamedSuiteID() string {
	unidentified := strconv.FormatBool(w.WhyUnidentified() != "")
	parts := []string{w.CI.Service, w.CI.Job, w.Getenv(matrixVariable), unidentified, w.Folder, platform}
	// Without a command the step does not count, since `decide` and `record` are different steps of one suite.
	if len(w.Command) > 0 {
		parts = slices.Concat(parts, []string{w.CI.Step}, w.commandParts())
	}
	return w.portableDigest(parts)
}

// HasMatrixValues reports whether the user has told this job's matrix values.
func (w *Workspace) HasMatrixValues() bool { return w.Getenv(matrixVariable) != "" }

// NamesOtherSuite reports whether this job was given a --suite, and the planned suite is not of that name.
// Their matrix values may differ, since shards are often the jobs of a matrix.
func (w *Workspace) NamesOtherSuite(planned history.Suite) bool {
	if w.SuiteName == "" || planned.ID == "" {
		return false
	}
	return planned.ID != NamedSuite(w.SuiteName).ID && planned.Label != labelInMatrix(w.SuiteName, planned.ID)
}

// FollowerID tells this job from the others that follow the same plan, and so are recorded under the plan's suite.
// It leaves out the workflow, since one suite may run in several. `list` and `record` get the same value.
func (w *Workspace) FollowerID() string {
	if w.SuiteName != "" && len(w.Command) > 0 {
		return w.Suite().ID
	}
	parts := []string{w.CI.JobName(), w.Getenv(matrixVariable), platform}
	if len(w.Command) > 0 {
		parts = slices.Concat(parts, []string{w.Folder}, w.commandParts())
	}
	return w.portableDigest(parts)
}

// WhyUnidentified says why this job cannot be told from others, or returns "". Such a job has no stored base.
func (w *Workspace) WhyUnidentified() string {
	switch {
	case !w.CI.HiddenMatrix || w.SuiteName != "" || w.HasMatrixValues():
		return ""
	case w.CI.Service == pipeline.UnknownService:
		return "on this CI service cisave cannot tell one job from another; give each its own --suite NAME"
	default:
		const text = "this job may be one of a matrix, whose values %s does not tell; " +
			"put them in %s, or give each job its own --suite NAME"
		return fmt.Sprintf(text, w.CI.Service, matrixVariable)
	}
}

// commandParts returns the command, and the values of the variables that act as its flags.
func (w *Workspace) commandParts() []string {
	return slices.Concat(w.Command, RunnerOptions(w.Getenv))
}

// RunnerOptions returns the values of the variables that act as a runner's flags.
func RunnerOptions(getenv func(string) string) []string {
	var values []string
	for _, name := range runnerOptions {
		values = append(values, getenv(name))
	}
	return values
}

func (w *Workspace) portableDigest(parts []string) string { return Digest(w.portable(parts)...) }

// portable leaves out the repository's path, since machines check out to different ones.
func (w *Workspace) portable(parts []string) []string {
	portable := make([]string, len(parts))
	for i, part := range parts {
		portable[i] = strings.ReplaceAll(part, w.Repo.Root()+"/", "")
	}
	return portable
}
