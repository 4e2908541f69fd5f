package plugin

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"

	"github.com/cisave/cisave/internal/evidence/trace"
)

// recordingFiles matches the file that each of a runner's processes writes when it ends.
const recordingFiles = "recording-*.json"

// ReadRecordings fills the session's recordings. If one cannot be read there are none, since a part would mislead.
func (p Plugin) ReadRecordings() error {
	folder := os.DirFS(p.Folder)
	names, _ := fs.Glob(folder, recordingFiles) // This fails only for a malformed pattern.
	recordings := make([]trace.Recording, len(names))
	for i, name := range names {
		content, err := fs.ReadFile(folder, name)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(content, &recordings[i]); err != nil {
			return fmt.Errorf("the plug-in's recording is damaged: %w", err)
		}
	}
	p.session.Recordings = recordings
	return nil
}
