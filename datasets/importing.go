package datasets

import (
	"path/filepath"
	"strings"
)

// This file holds the conventions that the importers share.

// DateOrder says how an importer reads a date such as 01/02/2024.
type DateOrder string

const (
	// DetectDateOrder takes the order from the other dates of the column. It is an error if they do not settle it.
	DetectDateOrder DateOrder = ""
	// DayFirst reads 01/02/2024 as the first of February.
	DayFirst DateOrder = "dmy"
	// MonthFirst reads 01/02/2024 as the second of January.
	MonthFirst DateOrder = "mdy"
)

// CleanTestName trims and shortens the name of a test from a build log. Logs mix in failure messages of any length,
// and the start of the name is enough to find the test.
func CleanTestName(name string) string {
	const maxBytes = 300

	name = strings.TrimSpace(name)
	name = name[:min(len(name), maxBytes)]
	// The cut may have split a character.
	name = strings.ToValidUTF8(name, "")
	// A copy lets the rest of a long message be freed.
	return strings.Clone(name)
}

// ProjectOf returns the project that a file or folder is named after: owner+name.csv.gz belongs to owner/name.
func ProjectOf(path string) string {
	name := filepath.Base(path)
	for _, extension := range []string{".gz", ".csv", ".tsv", ".parquet", ".pq"} {
		if strings.EqualFold(filepath.Ext(name), extension) {
			name = name[:len(name)-len(extension)]
		}
	}
	return strings.ReplaceAll(name, "+", "/")
}
