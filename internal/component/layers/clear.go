package layers

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Clear leaves an empty folder at a path, whatever was there. Unlike os.RemoveAll, it copes with read-only folders.
func Clear(dir string) error {
	// Errors are ignored here, since the removal reports any that matter.
	_ = filepath.WalkDir(dir, func(name string, found fs.DirEntry, err error) error {
		if err == nil && found.IsDir() {
			_ = os.Chmod(name, writableFolder)
		}
		return nil
	})

	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o777)
}
