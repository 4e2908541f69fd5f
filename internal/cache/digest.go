package cache

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// Program identifies the running executable, whose code is an input to every cached value.
//
// It hashes the executable's size and first bytes, where Go's linker puts a digest of the whole.
// Reading all of the file would take longer than a decision does.
var Program = sync.OnceValues(func() (string, error) {
	const bytesWithBuildID = 32 << 10
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	if _, err := io.CopyN(hash, file, bytesWithBuildID); err != nil {
		return "", err
	}
	fmt.Fprint(hash, info.Size())
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
})

// Digest identifies the names and contents of some files.
func Digest(paths ...string) (string, error) {
	hash := sha256.New()
	for _, path := range paths {
		size, err := copyFile(hash, path)
		if err != nil {
			return "", err
		}
		fmt.Fprintln(hash, filepath.Base(path), size)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}

func copyFile(to io.Writer, path string) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return io.Copy(to, file)
}
