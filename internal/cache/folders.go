package cache

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// ForInputs returns the folder below parent for values that this executable works out from the given inputs.
// It removes the folders that were made there for other executables or inputs.
func ForInputs(parent, inputs string) (Dir, error) {
	const prefix = "cisave-"
	program, err := Program()
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s%.8x", prefix, sha256.Sum256([]byte(program+inputs)))
	entries, _ := os.ReadDir(parent) // The parent need not exist yet.
	for _, entry := range entries {
		isOurs, _ := filepath.Match(prefix+"????????????????", entry.Name())
		if isOurs && entry.Name() != name {
			os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
	return create(parent, name)
}

// Temporary makes a new, hidden folder below parent. The caller removes it.
func Temporary(parent string) (Dir, error) {
	return create(parent, ".tmp-"+rand.Text())
}

// create leaves the permissions to the umask, since workers that share a folder may run as other users.
func create(parent, name string) (Dir, error) {
	path, err := filepath.Abs(filepath.Join(parent, name))
	if err != nil {
		return "", err
	}
	return Dir(path), os.MkdirAll(path, 0o777)
}
