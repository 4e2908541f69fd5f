// Package memo keeps values that are slow to work out in the user's cache folder, for later runs of
// the same executable. It is only ever a shortcut: whatever goes wrong, a value is simply not found.
package memo

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/cisave/cisave/internal/atomicfile"
)

// Cache is a folder. The zero value keeps nothing.
type Cache string

// At returns the cache that a setting names: a folder, "off", or nothing for the usual place.
func At(setting string) Cache {
	if setting == "off" {
		return ""
	} else if setting != "" {
		return Cache(setting)
	}
	if usual, err := os.UserCacheDir(); err == nil {
		return Cache(filepath.Join(usual, "cisave"))
	}
	return ""
}

// program tells executables apart by their size and start, where the linker puts a digest of the whole. Reading it all would take too long.
var program = sync.OnceValue(func() []byte {
	path, _ := os.Executable()
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.CopyN(hash, file, 32<<10)
	size, _ := file.Seek(0, io.SeekEnd)
	fmt.Fprint(hash, size)
	if err != nil {
		return nil
	}
	return hash.Sum(nil)
})

const extension = ".memo"

func (c Cache) path(name string) string {
	return filepath.Join(string(c), fmt.Sprintf("%.12x%s", sha256.Sum256([]byte(name)), extension))
}

// checksum also covers who wrote the content, and as what.
func checksum[T any](content []byte) uint64 {
	origin := fmt.Appendf(nil, "%x %T", program(), new(T))
	castagnoli := crc32.MakeTable(crc32.Castagnoli)
	return uint64(crc32.Update(crc32.ChecksumIEEE(origin), crc32.IEEETable, content))<<32 | uint64(crc32.Update(crc32.Checksum(origin, castagnoli), castagnoli, content))
}

// Load returns what Save last stored under a name, or nil.
func Load[T any](c Cache, name string) *T {
	if c == "" || program() == nil {
		return nil
	}
	content, err := os.ReadFile(c.path(name))
	if end := len(content) - 8; err == nil && end >= 0 && binary.LittleEndian.Uint64(content[end:]) == checksum[T](content[:end]) {
		return decode[T](content[:end])
	}
	return nil
}

// Save stores a value, with its unexported fields, and removes those that have not been stored for a month.
// It panics if the type holds an interface, a function or a channel.
func Save[T any](c Cache, name string, value *T) {
	if c == "" || program() == nil || os.MkdirAll(string(c), 0o700) != nil {
		return
	}
	content := encode(value)
	_ = atomicfile.WriteBytes(c.path(name), binary.LittleEndian.AppendUint64(content, checksum[T](content)))
	entries, _ := os.ReadDir(string(c))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == extension && time.Since(info.ModTime()) > 30*24*time.Hour {
			_ = os.Remove(filepath.Join(string(c), entry.Name()))
		}
	}
}
