//go:build unix

package layers

import (
	"io/fs"
	"syscall"
)

// mayHaveOtherNames reports whether a file has hard links. Asking saves comparing thousands of equal files in pairs.
func mayHaveOtherNames(info fs.FileInfo) bool {
	return info.Sys().(*syscall.Stat_t).Nlink > 1
}
