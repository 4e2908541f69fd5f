//go:build !unix

package cleanup

import "os"

// NewFolder makes a folder, which the caller must remove.
func NewFolder() (*Folder, error) {
	path, err := os.MkdirTemp("", folderPattern)
	if err != nil {
		return nil, err
	}
	return &Folder{Path: path, release: func() {}}, nil
}

// RunIfOrphaned does nothing here, where there is no watchdog.
func RunIfOrphaned(...string) (dismiss func()) { return func() {} }
