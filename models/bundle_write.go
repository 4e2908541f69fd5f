package models

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cisave/cisave/internal/atomicfile"
)

// CheckTarget returns the error with which Save would refuse to replace the bundle in dir, so that a long training run
// need not be wasted on it.
func CheckTarget(dir string) error {
	_, err := bundleToReplace(dir)
	return err
}

// bundleToReplace returns the manifest in dir, or an empty bundle if there is none. It refuses a manifest that this
// release cannot read, which may belong to a newer release or to another program.
func bundleToReplace(dir string) (*Bundle, error) {
	previous, err := readManifest(os.DirFS(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return &Bundle{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot replace bundle %s: %w", dir, err)
	}
	return previous, nil
}

// Save writes the bundle to a folder, and sets its Version and each member's File and Features to what it wrote.
//
// Model files are named after their content and the manifest is replaced last, so an interruption leaves the earlier
// bundle whole.
func (b *Bundle) Save(dir string) error {
	previous, err := bundleToReplace(dir)
	if err != nil {
		return err
	}

	b.Version = BundleVersion
	for _, role := range Roles() {
		if err := b.Member(role).writeModel(dir, role); err != nil {
			return err
		}
	}
	if err := b.writeManifest(dir); err != nil {
		return err
	}

	for _, role := range Roles() {
		oldFile := previous.Member(role).File
		if oldFile != b.Member(role).File && isModelFileName(role, oldFile) {
			// A file that is left over does no harm.
			_ = os.Remove(filepath.Join(dir, oldFile))
		}
	}
	return nil
}

func (m *Member) writeModel(dir string, role Role) error {
	text := m.Model.Text()
	m.File = modelFileName(role, text)
	m.Features = m.Model.Features()
	return atomicfile.WriteBytes(filepath.Join(dir, m.File), text)
}

func (b *Bundle) writeManifest(dir string) error {
	manifest, err := json.MarshalIndent(b, "", " ")
	if err != nil {
		return err
	}
	manifest = append(manifest, '\n')
	b.Digest = digestOfManifest(manifest)
	return atomicfile.WriteBytes(filepath.Join(dir, manifestName), manifest)
}

// modelFileName returns a name such as gate-afecff2d.txt, which ends in the start of the text's hash.
func modelFileName(role Role, text []byte) string {
	digest := sha256.Sum256(text)
	return fmt.Sprintf("%s-%x.txt", role, digest[:4])
}

// isModelFileName reports whether modelFileName could have returned a name. A manifest that was edited by hand may
// name a file of the user's own, which must not be removed.
func isModelFileName(role Role, name string) bool {
	matches, _ := filepath.Match(string(role)+"-????????.txt", name)
	return matches
}
