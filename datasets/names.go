package datasets

import (
	"path/filepath"
	"strings"
)

// Subsystem returns the top-level folder of a path, or "" for a file at the root.
func Subsystem(path string) string {
	if folder, _, nested := strings.Cut(path, "/"); nested {
		return folder
	}
	return ""
}

// CleanTestName trims a name from a build log. Logs mix in failure messages of
// any length, of which the start is enough to find the test.
func CleanTestName(name string) string {
	const maxBytes = 300
	name = strings.TrimSpace(name)
	return strings.Clone(strings.ToValidUTF8(name[:min(len(name), maxBytes)], ""))
}

// ProjectOf returns the project that a file or folder is named after: owner+name.csv.gz is owner/name.
func ProjectOf(path string) string {
	name := filepath.Base(path)
	for _, extension := range []string{".gz", ".csv", ".tsv", ".parquet", ".pq"} {
		if strings.EqualFold(filepath.Ext(name), extension) {
			name = name[:len(name)-len(extension)]
		}
	}
	return strings.ReplaceAll(name, "+", "/")
}
