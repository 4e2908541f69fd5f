//go:build !unix

package layers

import "io/fs"

// mayHaveOtherNames is always true, since a FileInfo does not count hard links on these systems.
func mayHaveOtherNames(fs.FileInfo) bool {
	return true
}
