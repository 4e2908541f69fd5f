package pytest

// This file reads what is installed for a Python, and which of a project's settings are pytest's.

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// installedVersions returns the version of each distribution in the folders where Python looks for modules.
func installedVersions(root string, searchPath []string) map[string]string {
	versions := map[string]string{}
	for _, folder := range slices.Backward(searchPath) {
		entries, _ := os.ReadDir(folder) // Python ignores a folder that it cannot read, too.
		for _, entry := range entries {
			stem, extension := splitExtension(entry.Name())
			if extension != ".dist-info" && extension != ".egg-info" {
				continue
			}
			name, version, _ := strings.Cut(stem, "-")
			versions[strings.ToLower(name)] = identify(root, filepath.Join(folder, entry.Name()), version)
		}
	}
	return versions
}

func splitExtension(name string) (stem, extension string) {
	extension = filepath.Ext(name)
	return strings.TrimSuffix(name, extension), extension
}

// identify adds a digest to a version, since a package that is built from a checkout changes without a new version.
// The code of an editable one is traced, and its version may change with every commit, so only its entry points count.
func identify(root, metadata, version string) string {
	read := func(name string) []byte {
		content, _ := os.ReadFile(filepath.Join(metadata, name)) // Each of these files is optional.
		return content
	}
	var origin struct {
		Folder struct {
			Editable bool `json:"editable"`
		} `json:"dir_info"`
	}
	_ = json.Unmarshal(read("direct_url.json"), &origin) // A package from an index has no origin.
	isInSource := filepath.Ext(metadata) == ".egg-info" && strings.HasPrefix(metadata, root+string(filepath.Separator))
	if origin.Folder.Editable || isInSource {
		return fmt.Sprintf("editable (%.4x)", sha256.Sum256(read("entry_points.txt")))
	}

	// The other rows of the list of files depend on where and how the package was installed.
	digest := sha256.New()
	for row := range bytes.Lines(read("RECORD")) {
		isElsewhere := bytes.HasPrefix(row, []byte("..")) || bytes.Contains(row, []byte(".dist-info/"))
		if !isElsewhere && !bytes.Contains(row, []byte("__pycache__")) {
			digest.Write(row)
		}
	}
	return fmt.Sprintf("%s (%.4x)", version, digest.Sum(nil))
}

// otherTools have a table in pyproject.toml that no test run reads. Any other may be that of a plug-in.
var otherTools = strings.Fields(`ruff mypy pyright ty pyrefly black isort flake8 pylint codespell typos bandit tox nox
	uv pdm poetry hatch flit setuptools setuptools_scm maturin cibuildwheel towncrier bumpversion commitizen`)

// iniSection finds the sections of tox.ini and setup.cfg. Its group is the heading.
var iniSection = regexp.MustCompile(`(?:^|[\r\n\x{FEFF}])(\[[^\]\r\n]+\])`)

func (pytest) Settings(file string, content []byte) []byte {
	switch path.Base(file) {
	case "pyproject.toml":
		return toolTables(content)
	case "tox.ini", "setup.cfg":
		return testSections(content)
	default:
		return append([]byte("a file of only settings: "), content...)
	}
}

func toolTables(content []byte) []byte {
	var project struct{ Tool map[string]any }
	if err := toml.Unmarshal(content, &project); err != nil {
		return content
	}
	maps.DeleteFunc(project.Tool, func(name string, _ any) bool { return slices.Contains(otherTools, name) })
	if len(project.Tool) == 0 {
		return nil
	}
	return fmt.Appendf(nil, "%#v", project.Tool)
}

func testSections(content []byte) []byte {
	var kept []byte
	matches := iniSection.FindAllSubmatchIndex(content, -1)
	for i, match := range matches {
		start, end := match[2], len(content)
		if i+1 < len(matches) {
			end = matches[i+1][2]
		}
		heading := string(content[start:match[3]])
		if strings.Contains(heading, "pytest") || strings.Contains(heading, "coverage") {
			kept = append(kept, content[start:end]...)
		}
	}
	return kept
}
