// Package inert says which files no build consumes, and which set up the machine that runs a job.
//
// Neither a trace nor the watch sees a cache, a stat or an earlier step of the job. A file's role says whether one of
// those may use it. Whether the command itself opened the file is for the caller to check.
package inert

import (
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/repo/source"
)

// Role is what a file is to a job.
type Role int

const (
	// Consumed is any file that has no other role.
	Consumed Role = iota
	// Inert files matter only to a command that opens them: prose, pictures, licences, the pipelines of other jobs,
	// and the settings of editors and bots.
	Inert
	// Machine files set up the machine on which the job runs: its own pipeline, what that pulls in, and the
	// descriptions of images and of system packages.
	Machine
)

func (r Role) String() string { return [...]string{"consumed", "inert", "machine"}[r] }

// Job says which pipeline is running. Outside CI it is zero, and every pipeline is another job's.
type Job struct {
	// Service is named as in pipeline.Context. On one that is not known, every pipeline may be this job's.
	Service string
	// Workflow is the path of the running GitHub workflow. If it is empty, every workflow may be this job's.
	Workflow string
}

// RoleOf returns the role of a path with slashes, from the root of a checkout. The file may have been deleted.
// Each call reads the job's pipeline, so use [Job.In] for many files.
func (j Job) RoleOf(files fs.FS, file string) Role { return j.In(files).RoleOf(file) }

// Checkout gives the roles of one checkout's files. It is safe for concurrent use.
type Checkout struct {
	job        Job
	files      fs.FS
	definition func() *definition
}

// In returns a checkout that reads the job's pipeline at most once.
func (j Job) In(files fs.FS) Checkout {
	read := func() *definition { return readDefinition(j, files) }
	return Checkout{job: j, files: files, definition: sync.OnceValue(read)}
}

// RoleOf is as [Job.RoleOf].
func (c Checkout) RoleOf(file string) Role {
	role := c.roleByName(file)
	switch {
	case role == Machine || c.definition().pullsIn(file):
		return Machine
	case role == Inert && !c.mayBeConsumed(file):
		return Inert
	}
	return Consumed
}

func (c Checkout) roleByName(file string) Role {
	lower := strings.ToLower(file)
	switch {
	case machineFiles.match(lower) && source.LanguageOf(file) == source.NotCode:
		return Machine
	case packagingFiles.match(lower) || cisaveFiles.match(lower):
		return Consumed
	case isProse(file) || mavenProse.match(file) || settings.match(lower) || source.KindOf(file, nil) == datasets.Meta:
		return Inert
	case c.job.mayOwn(lower):
		return Machine
	case isPipeline(lower):
		return Inert
	case c.job.Service != "" && isInCIFolder(lower):
		// A job on one service may well call a script in another's folder.
		return Machine
	}
	return Consumed
}

// isProse includes pictures and licences.
func isProse(file string) bool {
	kind := source.KindOf(file, nil)
	if kind == datasets.CIFile {
		// All that is in a CI folder has this kind, even a guide for contributors.
		_, below, _ := strings.Cut(file, "/")
		kind = source.KindOf(below, nil)
	}
	return kind == datasets.Doc || kind == datasets.Media || (kind == datasets.Other && proseFiles.match(file))
}

func isInCIFolder(file string) bool {
	return source.KindOf(file, nil) == datasets.CIFile || ciFolders.match(file)
}

// mayBeConsumed looks for signs that a build uses a file whose name is that of an inert one.
func (c Checkout) mayBeConsumed(file string) bool {
	// Prose has one of these kinds only among the product, the tests or the dependencies.
	neighbour := source.KindOf(path.Join(path.Dir(file), "any.md"), nil)
	isOfSite := mavenProse.match(path.Join(path.Dir(file), "any.xml"))
	if !isOfSite && (neighbour == datasets.Other || neighbour == datasets.BuildFile) {
		return true
	}
	// A link or a submodule can stand for anything.
	info, err := fs.Lstat(c.files, file)
	if err == nil && !info.Mode().IsRegular() {
		return true
	}
	return c.definition().names(file) || isInPythonPackage(c.files, file) || isPrerequisite(c.files, file)
}
