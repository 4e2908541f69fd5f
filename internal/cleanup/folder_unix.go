//go:build unix

package cleanup

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// removeScript tries twice, since a runner that is being killed may still be writing.
const removeScript = `rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }`

// NewFolder makes a folder, which the caller must remove. If this process dies first, a watchdog removes it.
// If the watchdog is killed too, the next process that makes a folder does.
func NewFolder() (*Folder, error) {
	removeAbandonedOnce()
	for {
		path, err := os.MkdirTemp("", folderPattern)
		if err != nil {
			return nil, err
		}
		// The lock shows that the folder is in use. Where locks do not work, no other process can take one either.
		unlock, _ := lock(path, syscall.LOCK_EX)
		// Another process may have taken the folder for an abandoned one before it was locked.
		if _, err := os.Stat(path); err != nil {
			unlock()
			continue
		}

		_, dismiss := startWatchdog("read -r line || { "+removeScript+"; }", path)
		release := func() {
			dismiss()
			unlock()
		}
		return &Folder{Path: path, release: release}, nil
	}
}

var removeAbandonedOnce = sync.OnceFunc(removeAbandoned)

// removeAbandoned removes the folders whose makers have died, and so have lost their locks.
func removeAbandoned() {
	names, _ := fs.Glob(os.DirFS(os.TempDir()), folderPattern) // The pattern is well formed.
	for _, name := range names {
		path := filepath.Join(os.TempDir(), name)
		unlock, locked := lock(path, syscall.LOCK_EX|syscall.LOCK_NB)
		if locked {
			_ = os.RemoveAll(path)
		}
		unlock()
	}
}

// lock calls flock on a folder, and fails for a link. The caller must call unlock, even if the folder is not locked.
func lock(folder string, how int) (unlock func(), locked bool) {
	file, err := os.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return func() {}, false
	}
	unlock = func() { _ = file.Close() }
	err = syscall.Flock(int(file.Fd()), how)
	return unlock, err == nil
}
