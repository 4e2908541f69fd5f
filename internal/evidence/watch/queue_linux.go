package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// watchID is the kernel's number for a watched folder.
type watchID int32

// event is something that happened to a watched folder, or to an entry of it.
type event struct {
	watch watchID
	mask  uint32
	// name is empty for the folder itself.
	name    string
	noticed time.Time
}

// is reports whether the event has any of some flags.
func (e event) is(flags uint32) bool { return e.mask&flags != 0 }

// queue is an instance of inotify.
type queue struct {
	descriptor int
	// file lets a read wait in Go's poller, where a deadline can interrupt it.
	file *os.File
}

func newQueue() (*queue, error) {
	descriptor, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if errors.Is(err, unix.EMFILE) {
		return nil, errors.New("too many programs are watching files; " +
			"raise the limit with sysctl fs.inotify.max_user_instances, or that of open files with ulimit -n")
	}
	if err != nil {
		return nil, fmt.Errorf("starting inotify: %w; run the job where inotify is allowed", err)
	}
	return &queue{descriptor: descriptor, file: os.NewFile(uintptr(descriptor), "inotify")}, nil
}

// add watches a folder for some events, besides any for which it is already watched.
func (q *queue) add(folder string, events uint32) (watchID, error) {
	id, err := unix.InotifyAddWatch(q.descriptor, folder, events|unix.IN_ONLYDIR|unix.IN_MASK_ADD)
	if err != nil {
		return 0, explainRefusal(folder, err)
	}
	return watchID(id), checkFileSystem(folder)
}

func explainRefusal(folder string, err error) error {
	if errors.Is(err, unix.ENOSPC) {
		return errors.New("the checkout has more folders than may be watched; " +
			"raise the limit with sysctl fs.inotify.max_user_watches")
	}
	return &fs.PathError{Op: "watch", Path: folder, Err: err}
}

// follow hands on each event as it comes. After interrupt, it hands on those that are waiting, and returns.
func (q *queue) follow(handle func(event)) error {
	buffer := make([]byte, 64<<10)
	for {
		size, err := q.file.Read(buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return q.drain(handle)
		}
		if err != nil {
			return err
		}
		decode(buffer[:size], handle)
	}
}

// drain reads only once, so that a process which the command left behind cannot keep it busy.
func (q *queue) drain(handle func(event)) error {
	waiting, err := unix.IoctlGetUint32(q.descriptor, unix.TIOCINQ)
	if err != nil || waiting == 0 {
		return err
	}
	buffer := make([]byte, waiting)
	size, err := unix.Read(q.descriptor, buffer)
	if err != nil {
		return err
	}
	decode(buffer[:size], handle)
	return nil
}

func (q *queue) interrupt() error { return q.file.SetReadDeadline(time.Now()) }

// close does not wait, since the kernel can take tens of milliseconds to release the watches.
func (q *queue) close() {
	go func() { _ = q.file.Close() }() // Nothing was written, so nothing can be lost.
}

// decode takes whole events that have just been read, each laid out as [unix.InotifyEvent] and then a padded name.
func decode(data []byte, handle func(event)) {
	now := time.Now()
	for len(data) > 0 {
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(data[12:])
		handle(event{
			watch:   watchID(binary.NativeEndian.Uint32(data)),
			mask:    binary.NativeEndian.Uint32(data[4:]),
			name:    string(bytes.TrimRight(data[unix.SizeofInotifyEvent:end], "\x00")),
			noticed: now,
		})
		data = data[end:]
	}
}
