//go:build !unix

package layers

import "io/fs"

func mayBeLinked(fs.FileInfo) bool { return true }
