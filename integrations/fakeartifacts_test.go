//go:build unix

package integrations

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/testenv"
)

// artifact is an upload of a workflow run.
type artifact struct {
	// id counts from 1, and run is the ID of the workflow run.
	id, run int
	name    string
	// folder holds the uploaded files.
	folder string
}

func (s runningStep) isVersion3() bool { return strings.HasPrefix(s.version, "v3") }

// reachesArtifacts reports whether the server accepts a step that uploads or downloads artifacts.
func (j *runningJob) reachesArtifacts(s runningStep) bool {
	return !s.broken && s.isVersion3() == j.enterprise
}

func (g *gitHub) addArtifact(run int, name, folder string) {
	g.artifacts = append(g.artifacts, artifact{id: len(g.artifacts) + 1, run: run, name: name, folder: folder})
}

// uploadArtifact refuses a name that the run has used, unless it may overwrite it.
func (j *runningJob) uploadArtifact(s runningStep) bool {
	folder := j.t.TempDir()
	copyInto(j.t, s.with["path"], folder)
	uploaded := testenv.Must(os.ReadDir(folder))(j.t)
	if len(uploaded) == 0 {
		return s.with["if-no-files-found"] != "error"
	}
	taken := slices.ContainsFunc(j.artifacts, func(a artifact) bool {
		return a.run == j.run.id && a.name == s.with["name"]
	})
	if taken && s.with["overwrite"] != "true" {
		return false
	}
	j.addArtifact(j.run.id, s.with["name"], folder)
	return true
}

// downloadArtifacts sees only the artifacts of its own run.
// It fails if a name matches nothing, but succeeds if a pattern matches nothing.
// Version 3 knows no pattern, and without a name puts every artifact in a folder of its own.
func (j *runningJob) downloadArtifacts(s runningStep) bool {
	name := s.with["name"]
	for _, a := range j.artifacts {
		if a.run != j.run.id {
			continue
		}
		matches := testenv.Must(filepath.Match(s.with["pattern"], a.name))(j.t)
		switch {
		case a.name == name:
			return copyInto(j.t, a.folder, s.with["path"])
		case name == "" && s.isVersion3():
			copyInto(j.t, a.folder, filepath.Join(s.with["path"], a.name))
		case matches:
			copyInto(j.t, a.folder, s.with["path"])
		}
	}
	return name == ""
}
