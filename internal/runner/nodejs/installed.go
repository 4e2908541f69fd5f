package nodejs

// This file finds the Node.js that a command would use, and the packages that are installed for it.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/parallel"
	"github.com/cisave/cisave/internal/runner"
)

const (
	packagesFolder = "node_modules"
	// oldestTraced is the first major version of Node.js that has all which the tracer uses.
	oldestTraced = 18
)

// runnerVariables change what Node.js and the runners do, and are read by them and not by the tests.
var runnerVariables = strings.Fields(`TZ LANG LC_ALL CI NODE_ENV NODE_OPTIONS NODE_PATH NODE_ICU_DATA BABEL_ENV
	FORCE_COLOR NO_COLOR MOCHA_OPTIONS`)

// Installation implements [runner.Tracer].
func (b Base) Installation(
	ctx context.Context, process runner.Process, program, _ []string,
) (trace.Installation, error) {
	node := "node"
	if len(program) > 0 && strings.HasPrefix(filepath.Base(program[0]), node) {
		node = program[0]
	}
	output, err := process.Output(ctx, []string{node, "--version"})
	if err != nil {
		return trace.Installation{}, err
	}
	version := strings.TrimSpace(string(output))
	var major int
	if _, err := fmt.Sscanf(version, "v%d", &major); err != nil {
		return trace.Installation{}, errors.New("the command's Node.js did not say which one it is")
	}

	folders := b.packageFolders(process, program)
	installation := trace.Installation{
		Interpreter: node,
		Home:        version,
		Libraries:   folders,
		Versions:    installedVersions(folders),
		Variables:   runnerVariables,
	}
	installation.Versions["Node.js"] = version
	installation.Versions[trace.TracerVersion] = runner.DigestOfFiles(sharedFiles, parserFiles)
	if major < oldestTraced {
		const tooOld = "tracing needs Node.js %d or later, and this is %s"
		installation.CannotTrace = fmt.Sprintf(tooOld, oldestTraced, version)
	}
	return installation, nil
}

// packageFolders returns the folders in which the project and the runner find packages.
func (b Base) packageFolders(process runner.Process, program []string) []string {
	starts := []string{process.Dir}
	if len(program) == 0 {
		program = []string{b.Package}
	}
	if b.Package != "" {
		// A runner that is installed elsewhere is a link into a folder of packages.
		if file, err := filepath.EvalSymlinks(process.LookPath(program[len(program)-1])); err == nil {
			starts = append(starts, file)
		}
	}

	var folders []string
	for _, start := range starts {
		for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			folder := filepath.Join(dir, packagesFolder)
			if _, err := os.Stat(folder); err == nil && !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// installedVersions returns the versions of each package that some folders hold, at any depth.
func installedVersions(folders []string) map[string]string {
	var packages []string
	for _, folder := range folders {
		packages = append(packages, packagesIn(folder)...)
	}
	type manifest struct{ Name, Version string }
	manifests := make([]manifest, len(packages))
	parallel.Each(len(packages), func(i int) {
		// A folder without a manifest counts by its name alone.
		content, _ := os.ReadFile(filepath.Join(packages[i], "package.json"))
		_ = json.Unmarshal(content, &manifests[i])
	})

	versions := map[string]string{}
	for i, m := range manifests {
		name := cmp.Or(m.Name, filepath.Base(packages[i]))
		versions[name] = strings.TrimSpace(versions[name] + " " + cmp.Or(m.Version, "unversioned"))
	}
	return versions
}

// packagesIn passes over links. They lead to the project's own packages, or to those in pnpm's hidden folder.
func packagesIn(folder string) []string {
	entries, _ := os.ReadDir(folder) // Most packages have no folder of their own packages.
	var packages []string
	for _, entry := range entries {
		name := entry.Name()
		inner := filepath.Join(folder, name)
		switch {
		case !entry.IsDir():
		case strings.HasPrefix(name, "@") && filepath.Base(folder) == packagesFolder:
			packages = append(packages, packagesIn(inner)...)
		case name == ".pnpm":
			stores, _ := os.ReadDir(inner) // It has just been listed.
			for _, store := range stores {
				packages = append(packages, packagesIn(filepath.Join(inner, store.Name(), packagesFolder))...)
			}
		case !strings.HasPrefix(name, "."):
			packages = append(packages, inner)
			packages = append(packages, packagesIn(filepath.Join(inner, packagesFolder))...)
		}
	}
	return packages
}
