package models

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cisave/cisave/internal/atomicfile"
)

// BundleVersion is the format that this release writes, and the newest that it reads.
const BundleVersion = 1

const manifestName = "manifest.json"

// Role is the place of a model in a bundle.
type Role string

// Gate gives the risk of a build, and HybridCISave does so as its paper did, from
// votes. The next three each supply one of those. TestRisk gives the risk of a single test, and has no threshold.
const (
	Gate          Role = "gate"
	HybridCISave  Role = "hybridcisave"
	Abdalkareem20 Role = "abdalkareem20"
	Jin20         Role = "jin20"
	Machalica19   Role = "machalica19"
	TestRisk      Role = "test_risk"
)

// Bundle is a set of models and what is known about them. On disk it is a
// folder that holds the models and manifest.json.
type Bundle struct {
	Version       int    `json:"format_version"`
	Gate          Member `json:"gate"`
	HybridCISave  Member `json:"hybridcisave"`
	Abdalkareem20 Member `json:"abdalkareem20"`
	Jin20         Member `json:"jin20"`
	Machalica19   Member `json:"machalica19"`
	TestRisk      Member `json:"test_risk"`
	// Vocabulary holds the message terms that Abdalkareem20 weighs.
	Vocabulary []Term `json:"vocabulary"`
	// Saidani21 takes part in no decision, and is kept for comparisons.
	Saidani21   SkipRule    `json:"saidani21,omitzero"`
	Calibration Calibration `json:"calibration"`
	// HeldOut is what each of HybridCISave's thresholds did to projects left out of
	// training, by rising threshold. It is empty if that was not measured.
	HeldOut []HeldOut `json:"held_out"`
}

// Member is one model of a bundle.
type Member struct {
	Model    *Model   `json:"-"`
	File     string   `json:"file"`
	Features []string `json:"features"`
	// Threshold is the lowest risk at which the model says "run". A gate without one follows a recall.
	Threshold float64 `json:"threshold"`
	// Training is nil for an imported model.
	Training *Training `json:"training,omitempty"`
}

// Training records what a model was fitted on.
type Training struct {
	Fingerprint string   `json:"data_fingerprint"`
	Seed        uint64   `json:"seed"`
	Projects    []string `json:"projects"`
	Rows        int      `json:"rows"`
	// AUC is measured out of fold. It is nil where there was only one class.
	AUC *float64 `json:"held_out_auc,omitempty"`
}

// Term is a word of commit messages and its inverse document frequency.
type Term struct {
	Word string  `json:"word"`
	IDF  float64 `json:"idf"`
}

// HeldOut holds the shares, over projects and without guards, that one threshold gave.
type HeldOut struct {
	Threshold   float64 `json:"threshold"`
	MedianSaved float64 `json:"median_saved"`
	MedianSeen  float64 `json:"median_seen"`
	P10Seen     float64 `json:"p10_seen"`
}

// Roles lists every role.
func Roles() []Role { return []Role{Gate, HybridCISave, Abdalkareem20, Jin20, Machalica19, TestRisk} }

// Member returns the model in a role, or nil if there is no such role.
func (b *Bundle) Member(role Role) *Member {
	switch role {
	case Gate:
		return &b.Gate
	case HybridCISave:
		return &b.HybridCISave
	case Abdalkareem20:
		return &b.Abdalkareem20
	case Jin20:
		return &b.Jin20
	case Machalica19:
		return &b.Machalica19
	case TestRisk:
		return &b.TestRisk
	}
	return nil
}

// AtRecall returns HybridCISave's held-out setting that saved the most while the median
// project saw at least the given share of its failing builds. Of equal
// settings it returns the lowest threshold.
func (b *Bundle) AtRecall(recall float64) (best HeldOut, ok bool) {
	for _, point := range b.HeldOut {
		if point.MedianSeen >= recall && (!ok || point.MedianSaved > best.MedianSaved) {
			best, ok = point, true
		}
	}
	return best, ok
}

// DefaultBundle is the name under which Open finds the embedded bundle.
const DefaultBundle = "default"

//go:embed default
var embedded embed.FS

// Open reads the bundle in a folder, or the embedded one if name is DefaultBundle.
func Open(name string) (*Bundle, error) { return OpenOnly(name, Roles()...) }

// OpenOnly saves the time to read the models of other roles, which then always say to run.
func OpenOnly(name string, roles ...Role) (*Bundle, error) {
	folder := os.DirFS(name)
	if name == DefaultBundle {
		var err error
		folder, err = fs.Sub(embedded, DefaultBundle)
		if err != nil {
			return nil, err
		}
	}
	bundle, err := readManifest(folder)
	if err != nil {
		return nil, fmt.Errorf("bundle %s: %w", name, err)
	}
	for _, role := range Roles() {
		member := bundle.Member(role)
		if !slices.Contains(roles, role) && len(member.Features) > 0 {
			member.Model = Certain(member.Features[:1])
			continue
		}
		content, err := fs.ReadFile(folder, member.File)
		if err == nil {
			member.Model, err = Parse(content)
		}
		if err == nil && (member.Threshold < 0 || member.Threshold > 1) {
			err = fmt.Errorf("its threshold, %v, is not between 0 and 1", member.Threshold)
		}
		if err != nil {
			return nil, fmt.Errorf("bundle %s, model %s: %w", name, role, err)
		}
	}
	return bundle, nil
}

func readManifest(folder fs.FS) (*Bundle, error) {
	content, err := fs.ReadFile(folder, manifestName)
	if err != nil {
		return nil, fmt.Errorf("%w; a bundle is the folder that `cisave-lab train` writes", err)
	}
	// The version is read alone, since a newer manifest may have another shape.
	var stamp struct {
		Version int `json:"format_version"`
	}
	err = json.Unmarshal(content, &stamp)
	if stamp.Version > BundleVersion {
		return nil, fmt.Errorf("it has format version %d, but this release reads up to %d; upgrade cisave", stamp.Version, BundleVersion)
	}
	var bundle Bundle
	if err == nil {
		err = json.Unmarshal(content, &bundle)
	}
	if err == nil && bundle.Version < 1 {
		err = errors.New("it has no format_version")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged or is not cisave's (%w); train the bundle again, into an empty folder", manifestName, err)
	}
	return &bundle, nil
}

// CheckTarget reports whether Save could write to dir, so that a long
// training run need not be wasted on it.
func CheckTarget(dir string) error {
	_, err := replaceable(dir)
	return err
}

// replaceable returns the bundle in dir, or an empty one if there is none.
func replaceable(dir string) (*Bundle, error) {
	previous, err := readManifest(os.DirFS(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return &Bundle{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot replace bundle %s: %w", dir, err)
	}
	return previous, nil
}

// Save writes the bundle to a folder. Model files are named after their
// content and the manifest is replaced last, so an interruption leaves the
// earlier bundle whole.
func (b *Bundle) Save(dir string) error {
	previous, err := replaceable(dir)
	if err != nil {
		return err
	}
	b.Version = BundleVersion
	inUse := map[string]bool{manifestName: true}
	for _, role := range Roles() {
		member := b.Member(role)
		text := member.Model.Text()
		digest := sha256.Sum256(text)
		member.File, member.Features = fmt.Sprintf("%s-%x.txt", role, digest[:4]), member.Model.Features()
		inUse[member.File] = true
		if err := atomicfile.WriteBytes(filepath.Join(dir, member.File), text); err != nil {
			return err
		}
	}
	manifest, err := json.MarshalIndent(b, "", " ")
	if err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(filepath.Join(dir, manifestName), append(manifest, '\n')); err != nil {
		return err
	}
	for _, role := range Roles() {
		file := previous.Member(role).File
		if ours, _ := filepath.Match(string(role)+"-????????.txt", file); ours && !inUse[file] {
			_ = os.Remove(filepath.Join(dir, file)) // A leftover does no harm.
		}
	}
	return nil
}
