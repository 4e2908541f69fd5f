package job

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/runner/reports"
)

// expandReports returns the files that some patterns name, each once. cisave expands globs itself, since not every
// shell does, and lists can be long.
func expandReports(patterns []string, mayBeMissing bool) []string {
	var files []string
	seen := map[string]bool{}
	for _, pattern := range patterns {
		for _, match := range expandReport(pattern, mayBeMissing) {
			file := filepath.Clean(match)
			if !seen[file] {
				seen[file] = true
				files = append(files, file)
			}
		}
	}
	return files
}

// expandReport returns the pattern itself if it is malformed or matches nothing, unless reports may be missing.
// Reading it then fails as for any missing file.
func expandReport(pattern string, mayBeMissing bool) []string {
	if _, err := os.Stat(pattern); err == nil {
		return []string{pattern}
	}
	matches, _ := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	if len(matches) == 0 && !mayBeMissing {
		return []string{pattern}
	}
	slices.Sort(matches)
	return matches
}

// locateTests finds the files of a report's tests. If git cannot list the files, it finds what it can without them.
func locateTests(ctx context.Context, w *workspace.Workspace, report *reports.Report) error {
	if len(report.Tests) == 0 {
		return nil
	}
	files, err := w.Repo.Files(ctx)
	report.Locate(reports.Checkout{FS: w.Files(), Files: files, Root: w.Repo.Root(), Dir: w.Folder})
	return err
}
