//go:build !unix

package ede

import "io/fs"

func mayBeLinked(fs.FileInfo) bool { return true }
