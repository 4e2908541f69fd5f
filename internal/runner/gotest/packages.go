package gotest

import (
	"bytes"
	"context"
	"encoding/json"
	"path"
	"slices"

	"github.com/cisave/cisave/internal/runner"
)

// goPackage is what `go list` says of a package. Only the fields that were asked for are set.
type goPackage struct {
	ImportPath, Dir           string
	Standard                  bool
	GoFiles, CgoFiles         []string
	TestGoFiles, XTestGoFiles []string
	Imports, Deps             []string
}

// testFiles returns the package's test files that the build includes, by their paths from the repository's root.
func (p goPackage) testFiles(process runner.Process) []string {
	folder := process.FromRoot(p.Dir)
	files := slices.Concat(p.TestGoFiles, p.XTestGoFiles)
	for i, name := range files {
		files[i] = path.Join(folder, name)
	}
	return files
}

func importPaths(packages []goPackage) []string {
	paths := make([]string, len(packages))
	for i, p := range packages {
		paths[i] = p.ImportPath
	}
	return paths
}

// packageLister runs `go list` on the packages of the user's command. It holds no reference to the session, so it may
// be used while the session changes.
type packageLister struct {
	process runner.Process
	// program is the go command, as the user has named it.
	program string
	args    arguments
}

const errNoPackages = runner.CannotNarrow("go list could not name the packages")

// list returns at least one package, or an error. The flags must ask for JSON.
func (l packageLister) list(ctx context.Context, flags ...string) ([]goPackage, error) {
	command := slices.Concat([]string{l.program, "list"}, l.args.listFlags, flags, l.args.packages)
	listing, err := l.process.Output(ctx, command)
	if err != nil || len(listing) == 0 {
		return nil, errNoPackages
	}

	var packages []goPackage
	decoder := json.NewDecoder(bytes.NewReader(listing))
	for decoder.More() {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, errNoPackages
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// offeredFiles returns the set of the packages' test files.
func offeredFiles(process runner.Process, packages []goPackage) map[string]bool {
	offered := map[string]bool{}
	for _, p := range packages {
		for _, file := range p.testFiles(process) {
			offered[file] = true
		}
	}
	return offered
}

// selectPackages returns the packages to give to the command, and those with tests that are only to be compiled.
// A package without tests is compiled by giving it to the command.
func selectPackages(
	process runner.Process, selection runner.Selection, listed []goPackage,
) (tested, compiled []goPackage) {
	toRun := runner.SetOf(selection.Run)
	toSkip := runner.SetOf(selection.Skip)
	toCompile := runner.SetOf(selection.Compile)

	for _, p := range listed {
		folder := process.FromRoot(p.Dir)
		files := p.testFiles(process)
		switch {
		case len(files) == 0:
			mustCompile := !toSkip[folder] && (selection.CompileAll || toCompile[folder])
			if toRun[folder] || mustCompile {
				tested = append(tested, p)
			}
		case runsAnyFile(selection, files, toRun[folder]):
			tested = append(tested, p)
		case toCompile[folder]:
			compiled = append(compiled, p)
		}
	}
	if selection.Reorder {
		sortPackages(process, tested, selection.Run)
	}
	return tested, compiled
}

// runsAnyFile reports whether the selection runs one of a package's test files. It does not go by the package alone,
// since the plan may want that only for a file which this build's tags leave out.
func runsAnyFile(selection runner.Selection, files []string, packageIsToRun bool) bool {
	for _, file := range files {
		runs, known := selection.Files[file]
		if (runs && packageIsToRun) || (!known && selection.RunUnknown) {
			return true
		}
	}
	return false
}

// sortPackages puts packages in the order of some folders. The packages in other folders follow, in their own order.
func sortPackages(process runner.Process, packages []goPackage, folders []string) {
	folderRanks := map[string]int{}
	for rank, folder := range folders {
		folderRanks[folder] = rank
	}
	ranks := map[string]int{}
	for _, p := range packages {
		rank, ranked := folderRanks[process.FromRoot(p.Dir)]
		if !ranked {
			rank = len(folders)
		}
		ranks[p.ImportPath] = rank
	}
	slices.SortStableFunc(packages, func(a, b goPackage) int { return ranks[a.ImportPath] - ranks[b.ImportPath] })
}
