package reports

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/source"
)

// Checkout is what is needed to find tests' files.
type Checkout struct {
	FS    fs.FS
	Files []string
	// Root is the absolute path of FS, and Dir the folder in it where the runner started.
	Root, Dir string
}

// Locate sets each test's File, where exactly one file of code fits.
func (r *Report) Locate(checkout Checkout) {
	l := locator{Checkout: checkout, byName: map[string][]string{}, goFolders: map[string][]string{}, goTests: map[string]map[string]string{}}
	modules := source.Modules{}
	for _, file := range checkout.Files {
		if path.Base(file) == "go.mod" {
			content, _ := fs.ReadFile(l.FS, file) // Unread, it names no module.
			modules[file] = source.ModuleName(string(content))
		}
	}
	for _, file := range checkout.Files {
		if strings.HasSuffix(file, "_test.go") {
			importPath := modules.GoImportPath(path.Dir(file))
			l.goFolders[importPath] = append(l.goFolders[importPath], file)
		} else if source.LanguageOf(file) != source.NotCode {
			l.byName[stem(path.Base(file))] = append(l.byName[stem(path.Base(file))], file)
		}
	}
	for i := range r.Tests {
		r.Tests[i].File = l.locate(r.Tests[i].origin)
	}
}

type locator struct {
	Checkout
	byName    map[string][]string          // by base name, without the extension
	goFolders map[string][]string          // test files by import path
	goTests   map[string]map[string]string // by import path, the file of each function
}

func stem(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

func (l *locator) locate(from origin) string {
	if from.suite != "" && len(l.goFolders[from.suite]) > 0 {
		function, _, _ := strings.Cut(from.name, "/")
		return l.goFunctions(from.suite)[function]
	}
	for _, name := range []string{from.file, from.class, from.suite} {
		if file := l.byPath(name); file != "" {
			return file
		}
	}
	// Drop inner classes from the end of a.b.C$D, or of tests.test_a.TestC, until a file fits.
	for _, name := range []string{from.class, from.suite} {
		parts := strings.FieldsFunc(name, func(c rune) bool { return c == '.' || c == '$' })
		for ; len(parts) > 0; parts = parts[:len(parts)-1] {
			dotted := strings.Join(parts, "/")
			if file := l.only(l.byName[parts[len(parts)-1]], func(file string) bool { return endsWith(stem(file), dotted) }); file != "" {
				return file
			}
		}
	}
	return ""
}

// byPath takes a path from any folder, on this machine or another.
func (l *locator) byPath(name string) string {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	candidates := l.byName[stem(path.Base(name))]
	for _, exact := range []string{strings.TrimPrefix(name, l.Root+"/"), path.Join(l.Dir, name)} {
		if slices.Contains(candidates, exact) && (exact != name || l.Dir == ".") {
			return exact
		}
	}
	longest := ""
	for _, file := range candidates {
		if endsWith(name, file) && len(file) > len(longest) {
			longest = file
		}
	}
	if longest != "" {
		return longest
	}
	return l.only(candidates, func(file string) bool { return endsWith(file, name) })
}

func endsWith(file, tail string) bool { return strings.HasSuffix("/"+file, "/"+tail) }

// only returns the one file that fits, in the runner's folder if several do.
func (l *locator) only(candidates []string, fits func(string) bool) string {
	fitting := slices.DeleteFunc(slices.Clone(candidates), func(file string) bool { return !fits(file) })
	if len(fitting) > 1 {
		fitting = slices.DeleteFunc(fitting, func(file string) bool { return !strings.HasPrefix(file, l.Dir+"/") })
	}
	if len(fitting) != 1 {
		return ""
	}
	return fitting[0]
}

var goFunction = regexp.MustCompile(`(?m)^func (\w+)\(`)

func (l *locator) goFunctions(importPath string) map[string]string {
	if l.goTests[importPath] == nil {
		l.goTests[importPath] = map[string]string{}
		for _, file := range l.goFolders[importPath] {
			content, _ := fs.ReadFile(l.FS, file) // Unread, it declares nothing.
			for _, match := range goFunction.FindAllSubmatch(content, -1) {
				l.goTests[importPath][string(match[1])] = file
			}
		}
	}
	return l.goTests[importPath]
}
