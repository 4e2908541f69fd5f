package gotest

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
	"github.com/cisave/cisave/internal/runner"
)

// Exclusions returns import paths.
func (goTest) Exclusions(process runner.Process, folders []string) []string {
	return importPathsOfFolders(process.Root, folders)
}

// ReadList reads the output of `go list`. It also accepts the paths of folders.
func (goTest) ReadList(process runner.Process, folders, lines []string) []runner.Candidate {
	folderByImportPath := map[string]string{}
	for i, importPath := range importPathsOfFolders(process.Root, folders) {
		folderByImportPath[importPath] = folders[i]
	}

	candidates := make([]runner.Candidate, len(lines))
	for i, line := range lines {
		// A message or a flag is no package.
		if strings.ContainsAny(line, " \t") || isFlag(line) {
			continue
		}
		folder, known := folderByImportPath[line]
		if !known {
			folder = process.FromRoot(line)
		}
		candidates[i] = runner.Candidate{Argument: line, Unit: folder}
	}
	return candidates
}

// importPathsOfFolders returns the import path of each folder, or "" for one that is in no module.
func importPathsOfFolders(root string, folders []string) []string {
	var paths []string
	modules := source.Modules{}
	for _, folder := range folders {
		readModulesAbove(modules, root, folder)
		paths = append(paths, modules.GoImportPath(folder))
	}
	return paths
}

// readModulesAbove adds to modules those that are declared in a folder or above it, up to the repository's root.
func readModulesAbove(modules source.Modules, root, folder string) {
	for {
		manifest := path.Join(folder, "go.mod")
		content, err := os.ReadFile(filepath.Join(root, manifest))
		if err == nil {
			modules[manifest] = source.GoModulePath(string(content))
		}
		if folder == "." || folder == "/" {
			return
		}
		folder = path.Dir(folder)
	}
}
