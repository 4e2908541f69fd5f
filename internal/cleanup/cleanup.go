// Package cleanup makes sure that temporary folders and child processes do not outlive cisave, even if it is killed.
package cleanup

import "os"

// folderPattern is used for no other folder, since abandoned ones are found by it.
const folderPattern = "cisave-tmp-*"

// Folder is a private temporary folder.
type Folder struct {
	Path string
	// release ends whatever guards the folder.
	release func()
}

// Remove deletes the folder and all that is in it.
func (f *Folder) Remove() {
	_ = os.RemoveAll(f.Path)
	f.release()
}
