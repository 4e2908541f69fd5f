//go:build unix

package layers

import (
	"io/fs"
	"syscall"
)

// mayBeLinked saves comparing thousands of empty files with each other.
func mayBeLinked(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }
