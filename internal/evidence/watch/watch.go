// Package watch learns which files of a checkout are used while a command runs.
//
// It uses Linux's inotify, so it sees every process, in any language, and changes nothing in them. It cannot tell
// the processes apart: what the caller itself opens between [Start] and [Watch.Stop] is seen too. It does not see
// stat, a search for a file that is missing, or what was read before it started.
//
// Every error means that there is no evidence.
package watch

import "time"

// Resolution is the distance below which the times of one file in [Seen.Opened] are merged.
// Each time also stands for the openings that were noticed up to this long after it.
const Resolution = 2 * time.Millisecond

// Seen is what happened in the watched folders. Paths have slashes, start from the root, and hold the bytes that
// the file system holds. What is in a folder that was renamed keeps the path that it had at the start.
type Seen struct {
	// Opened holds the files that were opened, executed or moved away, with the times at which that was noticed, in
	// order. A time is never before the opening, and is usually less than a millisecond after it.
	//
	// Some files can be used without an event: symbolic links, submodules, files that have or had a second hard
	// link, and the standard input. They always count as opened, at the time when the watch started.
	Opened map[string][]time.Time
	// Listed holds the folders that were opened. The root is ".".
	Listed map[string]bool
	// Written holds the files and folders that were created, modified, moved or deleted, or given other attributes.
	Written map[string]bool
	// ReadGit holds the times at which git's index or one of its objects was opened, after which the command may know
	// the name or the content of any file. Reading a commit counts, since a commit's file cannot be told from a blob's.
	ReadGit []time.Time
}

// noteOpened takes times in order.
func (s *Seen) noteOpened(file string, now time.Time) {
	s.Opened[file] = withTime(s.Opened[file], now)
}

func withTime(times []time.Time, now time.Time) []time.Time {
	if len(times) > 0 && now.Sub(times[len(times)-1]) < Resolution {
		return times
	}
	return append(times, now)
}
