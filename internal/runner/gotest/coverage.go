package gotest

import (
	"path/filepath"

	"github.com/cisave/cisave/internal/runner"
)

// leaveEmptyProfile is for a session that tests no package. Later steps of the pipeline still expect the coverage
// profile that the command would have written.
func leaveEmptyProfile(session *runner.Session, args arguments) {
	if !args.has("coverprofile") {
		return
	}
	session.MeasuresCoverage = true
	session.Placeholders = map[string]string{
		profilePath(session.Dir, args): "mode: " + coverMode(args) + "\n",
	}
}

// profilePath returns where a command that starts in dir writes its coverage profile.
func profilePath(dir string, args arguments) string {
	path := dir
	// The path in each of these flags starts from that in the one before, unless it is absolute.
	for _, flag := range []string{"C", "outputdir", "coverprofile"} {
		part := args.values[flag]
		if filepath.IsAbs(part) {
			path = ""
		}
		path = filepath.Join(path, part)
	}
	return path
}

// coverMode follows the go command's defaults.
func coverMode(args arguments) string {
	switch {
	case args.values["covermode"] != "":
		return args.values["covermode"]
	case args.has("race"):
		return "atomic"
	default:
		return "set"
	}
}
