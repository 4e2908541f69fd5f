package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A write through a memory map has no event but the closing of the file.
	writeEvents = unix.IN_CREATE | unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_MOVE |
		unix.IN_DELETE | unix.IN_MOVE_SELF | unix.IN_DELETE_SELF
	checkoutEvents = unix.IN_OPEN | writeEvents
)

var (
	errOverflow = errors.New("files were opened faster than the watch could follow; " +
		"raise the limit with sysctl fs.inotify.max_queued_events")
	errUnmounted = errors.New("a watched folder was unmounted; keep the checkout mounted while the command runs")
)

// Watch follows a checkout from [Start] until [Watch.Stop].
type Watch struct {
	// root has no symbolic links.
	root    string
	started time.Time
	queue   *queue
	// folders holds the checkout's folders by their watches. A bind mount can give one folder several paths.
	folders map[watchID][]string
	// gitFolders holds, for each watch in git's own folders, the test of the names whose opening is a read of git.
	gitFolders map[watchID]func(name string) bool

	// The reader owns seen and lost until it has ended.
	seen Seen
	// lost says why events are missing, if any are.
	lost error

	readerEnded chan error
	stop        func() (Seen, error)
}

// Start watches some folders of a checkout and those above them, but not the folders below them. They are paths with
// slashes, from the root. One that is missing is passed over. The git folder may be that of a linked worktree.
//
// The caller must call [Watch.Stop].
func Start(root string, folders []string, gitDir string) (*Watch, error) {
	absolute, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return nil, fmt.Errorf("watching the checkout: %w", err)
	}
	queue, err := newQueue()
	if err != nil {
		return nil, err
	}
	w := &Watch{
		root:        resolved,
		started:     time.Now(),
		queue:       queue,
		folders:     make(map[watchID][]string, len(folders)),
		gitFolders:  map[watchID]func(string) bool{},
		seen:        Seen{Opened: map[string][]time.Time{}, Listed: map[string]bool{}, Written: map[string]bool{}},
		readerEnded: make(chan error, 1),
	}
	w.stop = sync.OnceValues(w.finish)

	err = w.watchGit(gitDir)
	if err == nil {
		err = w.watchCheckout(folders)
	}
	if err != nil {
		queue.close()
		return nil, err
	}
	go func() { w.readerEnded <- queue.follow(w.note) }()
	awaitFileClock(w.started)
	return w, nil
}

// Stop ends the watch, and returns all that happened before the call. Later calls return the same.
func (w *Watch) Stop() (Seen, error) { return w.stop() }

func (w *Watch) finish() (Seen, error) {
	err := w.queue.interrupt()
	if err == nil {
		err = <-w.readerEnded
	}
	w.queue.close()
	if err != nil {
		return Seen{}, fmt.Errorf("reading the watch's events: %w", err)
	}
	if w.lost != nil {
		return Seen{}, w.lost
	}
	if err := w.noteBlindSpots(); err != nil {
		return Seen{}, fmt.Errorf("looking for links in the checkout: %w", err)
	}
	return w.seen, nil
}

func (w *Watch) watchCheckout(folders []string) error {
	all := map[string]bool{".": true}
	for _, folder := range folders {
		if !filepath.IsLocal(folder) {
			return fmt.Errorf("cannot watch %q, which is not a path within the checkout", folder)
		}
		for above := path.Clean(folder); !all[above]; above = path.Dir(above) {
			all[above] = true
		}
	}
	for folder := range all {
		id, err := w.queue.add(filepath.Join(w.root, folder), checkoutEvents|unix.IN_DONT_FOLLOW)
		if isNoFolder(err) && folder != "." {
			continue
		}
		if err != nil {
			return err
		}
		w.folders[id] = append(w.folders[id], folder)
	}
	return nil
}

// isNoFolder reports whether an error says that a path is missing, or is something other than a folder.
func isNoFolder(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR)
}

func (w *Watch) note(e event) {
	switch {
	case e.is(unix.IN_Q_OVERFLOW):
		w.lost = errOverflow
	case e.is(unix.IN_UNMOUNT):
		w.lost = errUnmounted
	}
	revealsFiles, isInGit := w.gitFolders[e.watch]
	if isInGit && !e.is(unix.IN_ISDIR) && e.is(unix.IN_OPEN) && revealsFiles(e.name) {
		w.seen.ReadGit = withTime(w.seen.ReadGit, time.Now())
	}
	if e.name == ".git" {
		return
	}
	for _, folder := range w.folders[e.watch] {
		w.noteInCheckout(path.Join(folder, e.name), e)
	}
}

func (w *Watch) noteInCheckout(file string, e event) {
	if e.is(writeEvents) {
		w.seen.Written[file] = true
	}
	isFolder := e.is(unix.IN_ISDIR)
	switch {
	case isFolder && e.is(unix.IN_OPEN):
		w.seen.Listed[file] = true
	case !isFolder && e.is(unix.IN_OPEN|unix.IN_MOVED_FROM):
		// A file that is moved may be read under its new name, in a folder that is not watched.
		w.seen.noteOpened(file, e.noticed)
	}
}
