// Package cleanup makes sure that temporary folders and child processes do not outlive cisave, even if it is killed.
//
// On Unix it does so with a watchdog, a small shell that notices when this process dies; see watchdog_unix.go.
// Elsewhere, a [Folder] is an ordinary temporary folder.
package cleanup

import "os"

// folderPattern must be used for no other folder, since abandoned ones are found by it.
const folderPattern = "cisave-tmp-*"

// Folder is a private temporary folder, made by [NewFolder].
type Folder struct {
	Path string
	// release dismisses the folder's watchdog and gives up its lock.
	release func()
}

// Remove deletes the folder and all that is in it. What cannot be deleted stays.
func (f *Folder) Remove() {
	_ = os.RemoveAll(f.Path)
	f.release()
}
