// Package evidence records what a passing run has used, and later says which tests a change can reach.
//
// Start reading at [Checkout]. A run that is to leave evidence calls [Checkout.Observe] before its command starts,
// and [Observation.Finish] after it has passed. A decision calls [Checkout.Compare] with the resulting trace, and then
// [Judge], which touches no file.
//
// The packages below have the parts: trace has the data, reach the rules for code, watch the view of what any process
// opens, and inert the files that no build consumes.
package evidence

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cisave/cisave/internal/evidence/inert"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/runner"
)

// Checkout is the files on disk and the environment of one job.
type Checkout struct {
	runner.Process
	// Tree holds a digest of each file that git knows, tracked or not. See [TreeDigest].
	Tree map[string]string
	// GitDir is git's own folder.
	GitDir string
	// Ignores reports whether the user has said that a file never matters.
	Ignores func(path string) bool
	Job     inert.Job

	// Command is a digest of the test command. It is empty if the job only decides, perhaps before anything is
	// installed. Its variables are then not those of the tests either.
	Command string
	// Tracer is nil if the runner has no traces.
	Tracer runner.Tracer
	// Installation is zero if there is no command or no tracer.
	Installation trace.Installation

	// parsed and folders hold what has been read already, by path.
	parsed  map[string]*trace.Source
	folders map[string][]fs.DirEntry
	// These are worked out on first use.
	roleOf       func(path string) inert.Role
	knownFolders []string
}

// Files returns the files on disk, from the repository's root.
func (c *Checkout) Files() fs.FS { return os.DirFS(c.Root) }

// onDisk returns the system's name for a path of a trace.
func (c *Checkout) onDisk(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Root, path)
}

// parse returns the definitions in some files as they are on disk. A file that is absent is absent from the result,
// and one that cannot be parsed has only its state.
func (c *Checkout) parse(ctx context.Context, paths []string) map[string]*trace.Source {
	if c.parsed == nil {
		c.parsed = map[string]*trace.Source{}
	}
	contents := map[string][]byte{}
	for _, path := range paths {
		if earlier := c.parsed[path]; earlier != nil && earlier.State == c.contentState(path) {
			continue
		}
		delete(c.parsed, path)
		if content, err := readRegularFile(c.onDisk(path)); err == nil {
			contents[path] = content
		}
	}

	var found map[string]*trace.Source
	if len(contents) > 0 {
		// Without a parser, a change is one to the whole file.
		found, _ = c.Tracer.Parse(ctx, c.Process, c.Installation, contents)
	}
	for path := range contents {
		source := found[path]
		if source == nil {
			source = &trace.Source{}
		}
		source.State = c.contentState(path)
		c.parsed[path] = source
	}
	return c.parsed
}
