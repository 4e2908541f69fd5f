package models

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// BundleVersion is the format that this release writes, and the newest that it reads.
// Version 2 added the role trace_risk, scalings, and the calibrations of the models of tests.
const BundleVersion = 2

const manifestName = "manifest.json"

// DefaultBundle is the name under which Open finds the bundle that is embedded in the program.
const DefaultBundle = "default"

//go:embed default
var embedded embed.FS

// Open reads the bundle in a folder, or the embedded one if name is DefaultBundle.
func Open(name string) (*Bundle, error) {
	return OpenOnly(name, Roles()...)
}

// OpenOnly is like Open, but saves time by reading only the models of the given roles. In place of each of the others
// it puts a model that always says to run.
func OpenOnly(name string, roles ...Role) (*Bundle, error) {
	folder, err := bundleFolder(name)
	if err != nil {
		return nil, err
	}
	bundle, err := readManifest(folder)
	if err != nil {
		return nil, fmt.Errorf("bundle %s: %w", name, err)
	}

	for _, role := range Roles() {
		member := bundle.Member(role)
		if role == TraceRisk && bundle.Version == 1 {
			continue
		}
		if !slices.Contains(roles, role) && len(member.Features) > 0 {
			// A model needs some feature. One of the real model's is sure to be among the columns that it is bound to.
			member.Model = Certain(member.Features[:1])
			continue
		}
		if err := member.readModel(folder); err != nil {
			return nil, fmt.Errorf("bundle %s, model %s: %w", name, role, err)
		}
	}
	if bundle.Version == 1 {
		return bundle, bundle.addEmbeddedTraceRisk()
	}
	return bundle, nil
}

// addEmbeddedTraceRisk completes a bundle from before there was such a model, as training without faults would.
func (b *Bundle) addEmbeddedTraceRisk() error {
	embedded, err := OpenOnly(DefaultBundle, TraceRisk)
	if err == nil {
		b.TraceRisk = embedded.TraceRisk
	}
	return err
}

func bundleFolder(name string) (fs.FS, error) {
	if name == DefaultBundle {
		return fs.Sub(embedded, DefaultBundle)
	}
	return os.DirFS(name), nil
}

// readModel sets Model from the member's file, and checks the threshold that goes with it.
func (m *Member) readModel(folder fs.FS) error {
	content, err := fs.ReadFile(folder, m.File)
	if err != nil {
		return err
	}
	m.Model, err = Parse(content)
	if err != nil {
		return err
	}
	if m.Threshold < 0 || m.Threshold > 1 {
		return fmt.Errorf("its threshold, %v, is not between 0 and 1", m.Threshold)
	}
	if m.Scaling.Slope < 0 {
		return fmt.Errorf("the slope of its scaling, %v, is negative", m.Scaling.Slope)
	}
	return nil
}

// readManifest returns a bundle whose members have no Model yet.
func readManifest(folder fs.FS) (*Bundle, error) {
	content, err := fs.ReadFile(folder, manifestName)
	if err != nil {
		return nil, fmt.Errorf("%w; a bundle is the folder that `cisave-lab train` writes", err)
	}

	// The version is read on its own first, since a newer manifest may have another shape.
	var header struct {
		Version int `json:"format_version"`
	}
	err = json.Unmarshal(content, &header)
	if header.Version > BundleVersion {
		return nil, fmt.Errorf("it has format version %d, but this release reads up to %d; upgrade cisave",
			header.Version, BundleVersion)
	}
	if err != nil {
		return nil, damagedManifest(err)
	}

	var bundle Bundle
	if err := json.Unmarshal(content, &bundle); err != nil {
		return nil, damagedManifest(err)
	}
	if bundle.Version < 1 {
		return nil, damagedManifest(errors.New("it has no format_version"))
	}
	bundle.Digest = digestOfManifest(content)
	return &bundle, nil
}

// digestOfManifest covers the models too, since the manifest names each file after its content.
// It ignores the line ends, which git may convert.
func digestOfManifest(content []byte) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(bytes.ReplaceAll(content, []byte("\r"), nil)))
}

func damagedManifest(problem error) error {
	const remedy = "train the bundle again, into an empty folder"
	return fmt.Errorf("%s is damaged or is not cisave's (%w); %s", manifestName, problem, remedy)
}
