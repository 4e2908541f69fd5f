package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// watchGit watches the index and the objects, which are all that git knows of files. References are left out.
func (w *Watch) watchGit(gitDir string) error {
	objects, err := objectsFolder(gitDir)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(objects)
	if err != nil {
		return fmt.Errorf("watching git's objects: %w", err)
	}

	// A hook is given a copy of the index, under a name such as next-index-1.lock.
	tests := map[string]func(string) bool{gitDir: func(name string) bool { return strings.Contains(name, "index") }}
	// A folder of objects that appears later can hold only what the command itself stored.
	for _, entry := range entries {
		tests[filepath.Join(objects, entry.Name())] = func(string) bool { return true }
	}
	// A pack's own index holds only IDs, and is opened to shorten one.
	tests[filepath.Join(objects, "pack")] = func(name string) bool { return strings.HasSuffix(name, ".pack") }
	// Git opens this list before it reads an object that is borrowed from another repository.
	tests[filepath.Join(objects, "info")] = func(name string) bool { return name == "alternates" }

	for folder, revealsFiles := range tests {
		id, err := w.queue.add(folder, unix.IN_OPEN)
		if isNoFolder(err) {
			continue
		}
		if err != nil {
			return err
		}
		w.gitFolders[id] = revealsFiles
	}
	return nil
}

// objectsFolder finds a repository's objects. A linked worktree names the folder that it shares in a file.
func objectsFolder(gitDir string) (string, error) {
	content, err := os.ReadFile(filepath.Join(gitDir, "commondir"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("finding git's objects: %w", err)
	}
	common := strings.TrimRight(string(content), "\r\n")
	if !filepath.IsAbs(common) {
		common = filepath.Join(gitDir, common)
	}
	return filepath.Join(common, "objects"), nil
}
