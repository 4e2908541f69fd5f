package runner

import (
	"cmp"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Process is the setting in which a command runs.
type Process struct {
	// Root is the repository's absolute path, with symbolic links resolved.
	Root string
	// Dir is the folder in which the command starts, in the same form.
	Dir string
	// Variables is the command's whole environment, as NAME=VALUE pairs.
	Variables []string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Getenv returns the value that the command sees for a variable, or "" if it is not set.
func (p Process) Getenv(name string) string {
	value, _ := p.LookupEnv(name)
	return value
}

// LookupEnv also reports whether the variable is set.
func (p Process) LookupEnv(name string) (value string, isSet bool) {
	for _, variable := range slices.Backward(p.Variables) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value, true
		}
	}
	return "", false
}

// SetVariable gives a variable another value for this copy of the process.
func (p *Process) SetVariable(name, value string) {
	isOfIt := func(variable string) bool { return strings.HasPrefix(variable, name+"=") }
	p.Variables = append(slices.DeleteFunc(slices.Clone(p.Variables), isOfIt), name+"="+value)
}

// LookPath returns the file that a command's first word starts, or "" if there is none.
func (p Process) LookPath(name string) string {
	if name != filepath.Base(name) && !filepath.IsAbs(name) {
		name = filepath.Join(p.Dir, name)
	}
	file, _ := exec.LookPath(name) // A file that is found through a relative folder comes with an error.
	return file
}

// FromRoot takes a path that is absolute or starts from Dir, and returns it as git names it.
//
// It follows the symbolic links that lead to the repository, and none inside it. A link to a test is another test,
// which may have other fixtures around it.
func (p Process) FromRoot(file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(p.Dir, file)
	}
	resolved := p.resolveUpToRoot(filepath.Clean(file))
	relative, _ := filepath.Rel(p.Root, resolved) // This fails for a file on another drive, which no plan has.
	return filepath.ToSlash(relative)
}

// PathInTrace is like FromRoot, but leaves a path outside the repository absolute.
func (p Process) PathInTrace(file string) string {
	if relative := p.FromRoot(file); filepath.IsLocal(relative) {
		return relative
	}
	return file
}

// IsTransient reports whether a path outside the repository is made by a run, or describes the machine at one moment.
func (p Process) IsTransient(file string) bool {
	folders := []string{cmp.Or(p.Getenv("TMPDIR"), "/tmp"), "/tmp", "/proc", "/sys", "/dev"}
	return slices.ContainsFunc(folders, func(folder string) bool {
		return strings.HasPrefix(file+"/", filepath.Clean(folder)+"/")
	})
}

// resolveUpToRoot resolves the links in an absolute path from left to right, until the path enters the repository.
func (p Process) resolveUpToRoot(file string) string {
	isTop := file == filepath.Dir(file)
	if isTop || p.inRepository(file) {
		return file
	}

	folder := p.resolveUpToRoot(filepath.Dir(file))
	file = filepath.Join(folder, filepath.Base(file))
	if p.inRepository(folder) {
		return file
	}
	resolved, err := filepath.EvalSymlinks(file)
	if err != nil {
		return file
	}
	return resolved
}

func (p Process) inRepository(file string) bool {
	const separator = string(filepath.Separator)
	return strings.HasPrefix(file+separator, p.Root+separator)
}
