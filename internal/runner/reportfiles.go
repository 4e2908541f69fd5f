package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// ReadNewReports adds to Report the files that match ReportGlobs and have been written since the session was prepared.
// Run does that by itself, so a Finish function calls it only if it needs the results.
func (s *Session) ReadNewReports() error {
	var written []string
	for file, modified := range s.reportFiles() {
		if !modified.Equal(s.oldReports[file]) {
			written = append(written, file)
		}
	}
	slices.Sort(written)

	if _, err := s.Report.ReadFiles(written); err != nil {
		return fmt.Errorf("could not read all results: %w", err)
	}
	return nil
}

// MarkReportOld keeps ReadNewReports from reading a file for as long as it has the given modification time.
// It is for a Finish function.
func (s *Session) MarkReportOld(file string, modified time.Time) {
	s.oldReports[file] = modified
}

// reportFiles returns the modification times of the files that match ReportGlobs, by path.
func (s *Session) reportFiles() map[string]time.Time {
	files := map[string]time.Time{}
	for _, glob := range s.ReportGlobs {
		base, pattern := doublestar.SplitPattern(filepath.ToSlash(glob))
		if !filepath.IsAbs(base) {
			base = filepath.Join(s.Dir, base)
		}
		// This fails only for a malformed pattern, which the caller has ruled out.
		matches, _ := doublestar.Glob(os.DirFS(base), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		for _, match := range matches {
			file := filepath.Join(base, match)
			info, err := os.Stat(file)
			if err != nil {
				continue
			}
			files[file] = info.ModTime()
		}
	}
	return files
}
