package runner

// This file has the methods with which an implementation of Runner changes a session.

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cisave/cisave/internal/cleanup"
)

// InsertArgs makes the session run the user's command with more arguments. They go before the user's own, which may
// end in a list or a "--". A second call replaces the first.
func (s *Session) InsertArgs(args ...string) {
	s.Commands = [][]string{slices.Concat(s.Program, args, s.Args)}
}

// WriteFile puts a file in the session's temporary folder, which is outside the checkout, and returns its path.
// The name may have folders in it.
func (s *Session) WriteFile(name string, content []byte) (string, error) {
	if s.temp == nil {
		folder, err := cleanup.NewFolder()
		if err != nil {
			return "", err
		}
		s.temp = folder
	}

	path := filepath.Join(s.temp.Path, name)
	if filepath.Dir(name) != "." {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return "", err
		}
	}
	return path, os.WriteFile(path, content, 0o600)
}

// CopyFile copies one of a runner's embedded files to the session's temporary folder, and returns the copy's path.
func (s *Session) CopyFile(files fs.FS, name string) (string, error) {
	content, err := fs.ReadFile(files, name)
	if err != nil {
		return "", err
	}
	return s.WriteFile(name, content)
}

// CopyFolder copies a runner's embedded files to a folder of some name in the session's temporary folder.
func (s *Session) CopyFolder(files fs.FS, folder string) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err == nil {
			_, err = s.WriteFile(filepath.Join(folder, name), content)
		}
		return err
	})
}

// TempPath returns the path of a file that has been written or copied.
func (s *Session) TempPath(name string) string { return filepath.Join(s.temp.Path, name) }

// RunWhole gives up the selection. Unlike an error from [Runner.Narrow], it keeps the session's other changes, such as
// the plug-ins that report the results.
func (s *Session) RunWhole(reason string) {
	s.WhyWhole = reason
	s.LeavesOut = false
	s.selection = Selection{
		RunUnknown: true, Full: true, Trace: s.selection.Trace, Installation: s.selection.Installation,
	}
}

// RunUnguarded adds the unguarded units and the unknown tests to the selection. It is for a command that picks tests by
// name. Each shard's command may pick other tests, and no shard could see that some run nowhere.
func (s *Session) RunUnguarded() {
	s.selection = s.selection.withUnguarded()
}

// KeepOrder leaves the order of the tests to the runner.
func (s *Session) KeepOrder() {
	s.selection.Reorder = false
}

// RerunPlain makes the session run the command again, exactly as the user gave it. It is for a Finish function that
// finds that the command may have failed through a fault of cisave's own.
func (s *Session) RerunPlain(reason string) {
	s.WhyWhole = reason
	s.mustRerun = true
}
