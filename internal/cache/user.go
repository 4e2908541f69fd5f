package cache

import (
	"os"
	"path/filepath"
	"time"
)

// maxAge is how long a value stays in the user's cache after it was last stored.
const maxAge = 30 * 24 * time.Hour

// User is the cache that speeds up decisions. It is shared by all of a user's repositories, so it removes old values.
// The zero value keeps nothing.
type User struct{ Dir }

// ForUser returns the cache that a setting names: a folder, "off", or "" for the user's usual cache folder.
func ForUser(setting string) User {
	if setting == "off" {
		return User{}
	}
	if setting != "" {
		return User{Dir(setting)}
	}
	usual, err := os.UserCacheDir()
	if err != nil {
		return User{}
	}
	return User{Dir(filepath.Join(usual, "cisave"))}
}

// IsOff reports whether the cache keeps nothing, so that a caller need not prepare a value for it.
func (u User) IsOff() bool { return u.Dir == "" }

// Put stores a value, and removes the values that have not been stored for a month.
func (u User) Put(name string, value any) error {
	if u.IsOff() {
		return nil
	}
	if err := os.MkdirAll(string(u.Dir), 0o700); err != nil {
		return err
	}
	u.removeOldValues()
	return u.Dir.Put(name, value)
}

// removeOldValues ignores errors, since another process may be removing the same files.
func (u User) removeOldValues() {
	entries, _ := os.ReadDir(string(u.Dir))
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && filepath.Ext(entry.Name()) == extension && time.Since(info.ModTime()) > maxAge {
			_ = os.Remove(filepath.Join(string(u.Dir), entry.Name()))
		}
	}
}
