//go:build !linux

package watch

import (
	"errors"
	"runtime"
)

var errNoInotify = errors.New("files cannot be watched on " + runtime.GOOS + "; run the job on Linux")

// Watch cannot be had on this system.
type Watch struct{}

// Start fails, since only Linux has inotify.
func Start(_ string, _ []string, _ string) (*Watch, error) { return nil, errNoInotify }

// Stop fails, as Start does.
func (*Watch) Stop() (Seen, error) { return Seen{}, errNoInotify }
