package source

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"
)

// Modules holds the name that each go.mod and package.json declares, by its path.
type Modules map[string]string

func isManifest(file string) bool {
	return path.Base(file) == "go.mod" || path.Base(file) == "package.json"
}

var goModuleLine = regexp.MustCompile(`(?m)^\s*module\s+"?([^\s"]+)`)

// ModuleName returns the name that a go.mod or package.json declares.
func ModuleName(manifest string) string {
	var npm struct {
		Name string `json:"name"`
	}
	if json.Unmarshal([]byte(manifest), &npm) == nil {
		return npm.Name
	}
	if match := goModuleLine.FindStringSubmatch(manifest); match != nil {
		return strings.Clone(match[1])
	}
	return ""
}

// ImportKey returns the key under which other packages import a file. It is
// not among the file's Links because it depends on another file, the nearest
// manifest. An import of an npm package is taken to use all of its code.
func (m Modules) ImportKey(file string, language Language) (Key, bool) {
	if language != Go && language != JavaScript {
		return 0, false
	}
	dir := path.Dir(file)
	if language == Go {
		if importPath := m.GoImportPath(dir); importPath != "" {
			return key(spaceGoImport, importPath), true
		}
		return key(spaceGoTail, dir), true
	}
	for root := range ancestors(dir) {
		if name, found := m[path.Join(root, "package.json")]; found {
			return key(spacePackage, name), true
		}
	}
	return 0, false
}

// GoImportPath returns the import path of a folder, or "" if it is in no module.
func (m Modules) GoImportPath(dir string) string {
	for root := range ancestors(dir) {
		if module, found := m[path.Join(root, "go.mod")]; found {
			if root != "." {
				dir = strings.TrimPrefix(dir, root)
			}
			return path.Join(module, dir)
		}
	}
	return ""
}
