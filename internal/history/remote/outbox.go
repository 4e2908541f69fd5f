package remote

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub/client"
)

// outbox holds runs on disk until a hub has acknowledged them. Each address and token has its own folder,
// so that a job that may write never takes for its own what one that may not has left on the same machine.
type outbox struct {
	// root holds the folders. It is empty if the user has no cache folder.
	root string
	// own is the path of this job's folder, and origin describes it.
	own    string
	origin origin
}

// origin says who left the runs in a folder, so that a job with another token can ask the hub about them.
type origin struct {
	Version int    `json:"format_version"`
	Hub     string `json:"hub"`
	// Project is the one in the address, which may be api.OwnProject.
	Project string `json:"project"`
	TokenID string `json:"token_id"`
}

const (
	// outboxVersion is the format version of a folder. One of version 1 has no origin file.
	outboxVersion = 2
	// originName does not end in .json, since a cisave that knows only version 1 would take it for a run.
	originName = "origin"
)

// folderName matches the identity of any client.
var folderName = regexp.MustCompile(`^[0-9a-f]{16}$`)

func newOutbox(hub *client.Client, getenv func(string) string) outbox {
	root := getenv("CISAVE_OUTBOX")
	if root == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return outbox{}
		}
		root = filepath.Join(cache, "cisave-outbox")
	}
	return outbox{
		root:   root,
		own:    filepath.Join(root, hub.Identity()),
		origin: origin{Version: outboxVersion, Hub: hub.Hub(), Project: hub.Project(), TokenID: hub.TokenID()},
	}
}

// keep writes a run into this job's folder, and returns the path of its file.
func (o outbox) keep(sealed history.Sealed) (string, error) {
	if o.root == "" {
		return "", errors.New("there is no folder to keep it in; set CISAVE_OUTBOX")
	}
	if err := os.MkdirAll(o.own, 0o700); err != nil {
		return "", err
	}
	if err := writeJSON(filepath.Join(o.own, originName), o.origin); err != nil {
		return "", err
	}
	path := filepath.Join(o.own, sealed.ID+".json")
	return path, writeJSON(path, sealed)
}

func writeJSON[T any](path string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, text)
}

func readJSON[T any](path string) (T, error) {
	var value T
	text, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	err = json.Unmarshal(text, &value)
	return value, err
}

// folder holds the runs that one address and token have left.
type folder struct {
	path string
	// files has the smallest first, so that a run too large to send cannot use up the time of the others.
	files []waitingFile
}

// waitingFile holds the JSON of one sealed record.
type waitingFile struct {
	path      string
	size      int64
	writtenAt time.Time
}

// folders returns the folders in which any run waits.
func (o outbox) folders() ([]folder, error) {
	if o.root == "" {
		return nil, nil
	}
	entries, err := listIfPresent(o.root)
	if err != nil {
		return nil, err
	}
	var folders []folder
	for _, entry := range entries {
		if !folderName.MatchString(entry.Name()) {
			continue
		}
		path := filepath.Join(o.root, entry.Name())
		files, err := waitingFiles(path)
		if errors.Is(err, fs.ErrPermission) && path != o.own {
			continue // It belongs to another user of this machine.
		}
		if err != nil {
			return nil, err
		}
		if len(files) > 0 {
			folders = append(folders, folder{path: path, files: files})
		}
	}
	return folders, nil
}

func listIfPresent(path string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%w; make the outbox readable, or name another with CISAVE_OUTBOX", err)
	}
	return entries, nil
}

func waitingFiles(path string) ([]waitingFile, error) {
	entries, err := listIfPresent(path)
	if err != nil {
		return nil, err
	}
	var files []waitingFile
	for _, entry := range entries {
		// In a folder of version 1, a run that the hub refused has a longer name. It is still unsent.
		name := strings.TrimSuffix(entry.Name(), ".refused")
		if !strings.HasSuffix(name, ".json") {
			continue
		}
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue // Another job has sent it.
		}
		if err != nil {
			return nil, err
		}
		file := waitingFile{path: filepath.Join(path, entry.Name()), size: info.Size(), writtenAt: info.ModTime()}
		files = append(files, file)
	}
	slices.SortStableFunc(files, func(a, b waitingFile) int { return cmp.Compare(a.size, b.size) })
	return files, nil
}

func (f folder) readOrigin() (origin, error) {
	from, err := readJSON[origin](filepath.Join(f.path, originName))
	if err != nil {
		return origin{}, errors.New("its folder does not say which token and address left it")
	}
	if from.Version > outboxVersion {
		const message = "its folder has format version %d, and this cisave reads up to %d, so upgrade cisave"
		return origin{}, fmt.Errorf(message, from.Version, outboxVersion)
	}
	return from, nil
}

// read returns the file's record, and its run once the digest has been checked.
func (f waitingFile) read() (history.Sealed, history.Run, error) {
	sealed, err := readJSON[history.Sealed](f.path)
	if err != nil {
		return history.Sealed{}, history.Run{}, fmt.Errorf("it is damaged or unreadable: %w", err)
	}
	record, err := sealed.Open()
	if err != nil {
		return history.Sealed{}, history.Run{}, err
	}
	return sealed, record.Run, nil
}
