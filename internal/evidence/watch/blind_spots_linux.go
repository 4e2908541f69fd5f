package watch

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// noteBlindSpots counts as opened whatever may have been used without an event in its folder.
func (w *Watch) noteBlindSpots() error {
	for _, paths := range w.folders {
		for _, folder := range paths {
			err := w.noteBlindSpotsIn(folder)
			if err != nil && !isNoFolder(err) {
				return err
			}
		}
	}

	// The shell opened the standard input before the watch began.
	input, _ := os.Readlink("/proc/self/fd/0") // There may be none.
	file, isInCheckout := strings.CutPrefix(input, w.root+"/")
	if isInCheckout {
		w.assumeOpened(file)
	}
	return nil
}

func (w *Watch) noteBlindSpotsIn(folder string) error {
	// With os.Open, the attempt to add the folder to Go's poller would cost five more system calls.
	name := filepath.Join(w.root, folder)
	descriptor, err := unix.Open(name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return &fs.PathError{Op: "open", Path: name, Err: err}
	}
	file := os.NewFile(uintptr(descriptor), name)
	defer file.Close()
	entries, err := file.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		entryPath := path.Join(folder, entry)
		if entry != ".git" && w.isBlindSpot(descriptor, entry, entryPath) {
			w.assumeOpened(entryPath)
		}
	}
	return nil
}

// isBlindSpot takes an open folder, the name of an entry in it, and that entry's path from the root.
func (w *Watch) isBlindSpot(folder int, name, file string) bool {
	var status unix.Stat_t
	if err := unix.Fstatat(folder, name, &status, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	switch status.Mode & unix.S_IFMT {
	case unix.S_IFLNK:
		// The event names the link's target only.
		return true
	case unix.S_IFDIR:
		// Git knows a submodule as one file.
		return unix.Fstatat(folder, name+"/.git", &status, unix.AT_SYMLINK_NOFOLLOW) == nil
	}
	// The event goes to the folder of the hard link that was opened. A link that came and went, as when setuptools
	// packs an archive, leaves only a new time of change.
	hasChanged := time.Unix(status.Ctim.Unix()).After(w.started)
	isExplained := w.seen.Written[file] && len(w.seen.Opened[file]) > 0
	return status.Nlink > 1 || (hasChanged && !isExplained)
}

// assumeOpened notes an opening at the start, which is before all that were noticed.
func (w *Watch) assumeOpened(file string) {
	noticed := w.seen.Opened[file]
	w.seen.Opened[file] = slices.Insert(noticed, 0, w.started)
}

// awaitFileClock returns when a change to a file would be dated after a moment. Files are dated by a clock that
// advances only every few milliseconds.
func awaitFileClock(moment time.Time) {
	// The limit ends the wait if the system's time is set back.
	const limit = 20 * time.Millisecond
	for time.Since(moment) < limit {
		var now unix.Timespec
		err := unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now)
		if err == nil && time.Unix(now.Unix()).After(moment) {
			return
		}
		time.Sleep(time.Millisecond)
	}
}
