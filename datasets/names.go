package datasets

import "strings"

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
