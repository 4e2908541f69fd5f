//go:build unix

package integrations

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/testenv"
)

// cache is an entry of GitHub's cache service. It never changes, and is found only under its own version.
type cache struct {
	ref, key, version string
	// folder holds the saved files.
	folder string
}

// cacheVersion depends on the path as it is written, and on whether zstd prints its version.
func (j *runningJob) cacheVersion(s runningStep) string {
	if j.shell("sh", j.workspace, `[ -n "$(zstd --quiet --version 2>/dev/null)" ]`, s.variables) {
		return s.with["path"] + " zstd"
	}
	return s.with["path"] + " gzip"
}

// restoreCache takes the newest match in the nearest scope: the run's own ref, a pull request's target,
// and then the default branch. A failure looks like a miss.
func (j *runningJob) restoreCache(s runningStep) {
	if s.broken {
		return
	}
	version := j.cacheVersion(s)
	for _, ref := range []string{j.run.ref, "refs/heads/" + j.run.target, "refs/heads/main"} {
		for _, found := range slices.Backward(j.caches) {
			if found.ref != ref || found.version != version || !strings.HasPrefix(found.key, s.with["restore-keys"]) {
				continue
			}
			if s.with["lookup-only"] != "true" {
				copyInto(j.t, found.folder, filepath.Join(j.workspace, s.with["path"]))
			}
			testenv.Check(j.t, os.WriteFile(s.outputFile, []byte("cache-matched-key="+found.key), 0o600))
			return
		}
	}
}

// saveCache never fails its step. Like the real action, it does nothing after an error or if the key is taken.
func (j *runningJob) saveCache(s runningStep) {
	saved := cache{ref: j.run.ref, key: s.with["key"], version: j.cacheVersion(s), folder: j.t.TempDir()}
	taken := slices.ContainsFunc(j.caches, func(c cache) bool {
		return c.ref == saved.ref && c.key == saved.key && c.version == saved.version
	})
	if s.broken || taken {
		return
	}
	exists := copyInto(j.t, filepath.Join(j.workspace, s.with["path"]), saved.folder)
	if exists {
		j.caches = append(j.caches, saved)
	}
}
