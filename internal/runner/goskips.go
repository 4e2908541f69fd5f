package runner

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var skipMethod = regexp.MustCompile(`\.\s*Skip(f|Now)?\b`)

// packagesThatNeverSkip returns the import paths of the packages whose tests have no way to skip themselves.
// Only for those does a plain "ok" show that every test passed.
//
// A test skips through a method of its testing.T. That can be called in the test's own files, in a package that
// imports "testing", or in one that only the tests use.
func (s *Session) packagesThatNeverSkip(ctx context.Context, c goCommand) (map[string]bool, error) {
	listed, err := s.goList(ctx, c, "-deps", "-test", "-json=ImportPath,Dir,Standard,GoFiles,CgoFiles,Imports,Deps")
	if err != nil {
		return nil, err
	}
	packages := map[string]goPackage{}
	for _, p := range listed {
		packages[p.ImportPath] = p
	}
	mentionsSkip := map[string]bool{}
	neverSkip := map[string]bool{}
	for _, program := range listed {
		importPath, isTestProgram := strings.CutSuffix(program.ImportPath, ".test")
		if !isTestProgram {
			continue
		}
		usedByCode := setOf(packages[importPath].Deps)
		usedByCode[importPath] = true
		neverSkip[importPath] = !slices.ContainsFunc(program.Deps, func(name string) bool {
			dependency := packages[name]
			// A package that is compiled again for a test is listed as "PATH [TEST]".
			plainName, _, _ := strings.Cut(name, " ")
			if dependency.Standard || (usedByCode[plainName] && !slices.Contains(dependency.Imports, "testing")) {
				return false
			}
			if _, read := mentionsSkip[name]; !read {
				mentionsSkip[name] = dependency.mentionsSkip()
			}
			return mentionsSkip[name]
		})
	}
	return neverSkip, nil
}

func (p goPackage) mentionsSkip() bool {
	return slices.ContainsFunc(slices.Concat(p.GoFiles, p.CgoFiles), func(name string) bool {
		content, err := os.ReadFile(filepath.Join(p.Dir, name))
		return err != nil || skipMethod.Match(content)
	})
}
