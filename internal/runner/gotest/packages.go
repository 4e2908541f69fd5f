package gotest

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/runner"
)

// listedFields names the fields of a [goPackage].
const listedFields = "ImportPath,Dir,ForTest,DefaultGODEBUG,Standard,Module,Match,Imports,Deps," +
	"GoFiles,TestGoFiles,XTestGoFiles,IgnoredGoFiles,CgoFiles,CFiles,CXXFiles,MFiles,HFiles,FFiles,SFiles,SysoFiles," +
	"SwigFiles,SwigCXXFiles,EmbedFiles"

// goPackage is what `go list` says of a package. One that is compiled again for a test is listed as "PATH [TEST]".
type goPackage struct {
	ImportPath, Dir, ForTest, DefaultGODEBUG string
	Standard                                 bool
	Module                                   *goModule
	Match, Imports, Deps                     []string

	GoFiles, TestGoFiles, XTestGoFiles, IgnoredGoFiles                    []string
	CgoFiles, CFiles, CXXFiles, MFiles, HFiles, FFiles, SFiles, SysoFiles []string
	SwigFiles, SwigCXXFiles, EmbedFiles                                   []string
}

// goModule is nil for the standard library, and outside any module.
type goModule struct {
	Path, Version, GoVersion, Sum, Dir string
	Replace                            *goModule
}

// describe says which version of a module is used.
func (m *goModule) describe() string {
	if m == nil {
		return ""
	}
	return fmt.Sprintln(m.Path, m.Version, m.GoVersion, m.Sum, m.Replace.describe())
}

func (m *goModule) folder() string {
	if m == nil {
		return ""
	}
	return m.Dir
}

func (m *goModule) isVendored() bool { return m != nil && m.Dir == "" }

// isOnDisk reports whether a package's files may change while its module's version does not.
func (p goPackage) isOnDisk(process runner.Process) bool {
	if p.Standard || strings.HasSuffix(p.ImportPath, ".test") {
		return false
	}
	if p.Module == nil || filepath.IsLocal(process.FromRoot(p.Dir)) && p.Module.isVendored() {
		return true
	}
	used := p.Module
	if used.Replace != nil {
		used = used.Replace
	}
	return used.Version == ""
}

// otherFiles returns the names of what a package is built from, besides plain Go files.
func (p goPackage) otherFiles() []string {
	return slices.Concat(p.CgoFiles, p.CFiles, p.CXXFiles, p.MFiles, p.HFiles, p.FFiles, p.SFiles, p.SysoFiles,
		p.SwigFiles, p.SwigCXXFiles, p.EmbedFiles)
}

// paths returns the paths that a trace has for some of the package's files.
func (p goPackage) paths(process runner.Process, names ...[]string) []string {
	folder := process.PathInTrace(p.Dir)
	files := slices.Concat(names...)
	for i, name := range files {
		files[i] = path.Join(folder, name)
	}
	return files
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
func (b *build) selectPackages(process runner.Process, selection runner.Selection) (tested, compiled []goPackage) {
	toRun := runner.SetOf(selection.Run)
	toSkip := runner.SetOf(selection.Skip)
	toCompile := runner.SetOf(selection.Compile)

	for _, p := range b.named {
		folder := process.FromRoot(p.Dir)
		files := p.testFiles(process)
		switch {
		case len(files) == 0:
			mustCompile := !toSkip[folder] && (selection.CompileAll || toCompile[folder])
			if toRun[folder] || mustCompile {
				tested = append(tested, p)
			}
		case b.runsAnyFile(process, selection, files, toRun[folder]):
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
func (b *build) runsAnyFile(
	process runner.Process, selection runner.Selection, files []string, packageIsToRun bool,
) bool {
	for _, file := range files {
		runs, known := selection.Files[file]
		if runs && packageIsToRun {
			return true
		}
		// A trace does not list a file of helpers, nor one whose tests the command passes over.
		isUnknown := !known && selection.RunUnknown
		if isUnknown && slices.ContainsFunc(parseTestFile(process.Root, file).Tests, b.args.mayRun) {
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

// maxPatternBytes is below Linux's limit for one argument. On Windows no trace names tests that are not cached.
const maxPatternBytes = 100 << 10

// testsToSkip returns the names of the tests to leave out of the packages that are tested. One pattern serves all
// packages, so a name is there only if none of them has to run a test of that name.
func (b *build) testsToSkip(process runner.Process, selection runner.Selection, tested []goPackage) []string {
	// Go's cache has results only for the very same flags, and is of more use.
	if len(selection.SkipCases) == 0 || b.args.mayUseCache() || !b.isAtLeast("go1.21") || b.args.hasOwnSkip() {
		return nil
	}
	mustRun := map[string]bool{}
	for _, p := range tested {
		for _, file := range p.testFiles(process) {
			isLeftOut := runner.SetOf(selection.SkipCases[file])
			for _, name := range parseTestFile(process.Root, file).Tests {
				mustRun[name] = mustRun[name] || !isLeftOut[name]
			}
		}
	}
	var names []string
	room := maxPatternBytes
	for _, name := range slices.Sorted(maps.Keys(mustRun)) {
		if !mustRun[name] && len(name) < room {
			names = append(names, name)
			room -= len(name) + len("|")
		}
	}
	return names
}
