package history

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/cisave/cisave/infer"
)

// FormatVersion is the version of the records.
//
// The runs of version 2 also say which test files they ran only in part, and a program that overlooked that
// would take those files for tested. A program may overlook a run's trace, so that needs no new version.
const FormatVersion = 2

// These bound the size of a run's details once they are unzipped.
const (
	// maxSharedDetailsBytes is for a run on its way to a hub.
	maxSharedDetailsBytes = 128 << 20
	// maxStoredDetailsBytes is for a run that is read from a store.
	maxStoredDetailsBytes = 1 << 30
)

// idBytes is how much of the digest an ID keeps.
const idBytes = 16

// Sealed is a [Record] as stores keep it and as a hub passes it on.
type Sealed struct {
	Version int `json:"format_version"`
	// ID is a digest of Run and Details.
	ID string `json:"id"`
	// Run is the JSON of a [Run], without its ID.
	Run []byte `json:"run"`
	// Details is the gzipped JSON of a [Details].
	Details []byte `json:"details"`
}

// Seal encodes a record, and gives it its ID. It names the record's trace, but does not hold it.
func Seal(record Record) (Sealed, error) {
	details, err := zipDetails(record.Details)
	if err != nil {
		return Sealed{}, err
	}
	record.TraceID = ""
	if record.hasTrace() {
		record.TraceID = TraceID(record.Trace)
	}
	return Sealed{Version: FormatVersion, Details: details}.WithRun(record.Run)
}

// WithRun returns a sealed record that has the same details and another run, and so another ID.
func (s Sealed) WithRun(run Run) (Sealed, error) {
	run.ID = ""
	run.StartedAt = run.StartedAt.UTC()
	encoded, err := json.Marshal(run)
	if err != nil {
		return Sealed{}, err
	}
	s.Run = encoded
	s.ID = s.digest()
	return s, nil
}

func (s Sealed) digest() string {
	hash := sha256.New()
	hash.Write(s.Run)
	hash.Write(s.Details)
	return hex.EncodeToString(hash.Sum(nil)[:idBytes])
}

// IsIntact reports whether the ID is the digest of the content.
func (s Sealed) IsIntact() bool { return s.digest() == s.ID }

// Check refuses a record that is damaged, or of a newer format.
func (s Sealed) Check() error {
	if s.Version > FormatVersion {
		const message = "run %.32q has format version %d, and this release reads up to %d; upgrade it"
		return fmt.Errorf(message, s.ID, s.Version, FormatVersion)
	}
	if !s.IsIntact() {
		return fmt.Errorf("run %.32q is damaged", s.ID)
	}
	return nil
}

// Open checks and decodes a record that is on its way to a hub. It refuses details that are too large for one.
func (s Sealed) Open() (Record, error) {
	if err := s.Check(); err != nil {
		return Record{}, err
	}
	run, runErr := s.DecodeRun()
	details, detailsErr := unzipJSON[Details](s.Details, maxSharedDetailsBytes)
	if err := errors.Join(runErr, detailsErr); err != nil {
		const message = "run %s is damaged, or has details beyond the limit of %d MiB: %w"
		return Record{}, fmt.Errorf(message, s.ID, maxSharedDetailsBytes>>20, err)
	}
	return Record{Run: run, Details: details}, nil
}

// DecodeRun decodes only the run. It does not check the digest, so Details may be absent.
func (s Sealed) DecodeRun() (Run, error) { return decodeRun(s.ID, s.Run) }

// DecodeDetails decodes only the details. It does not check the digest, so Run may be absent.
func (s Sealed) DecodeDetails() (Details, error) {
	details, err := unzipJSON[Details](s.Details, maxStoredDetailsBytes)
	if err != nil {
		return Details{}, fmt.Errorf("%w: %w", DamagedError(s.ID), err)
	}
	return details, nil
}

func decodeRun(id string, encoded []byte) (Run, error) {
	var run Run
	if err := json.Unmarshal(encoded, &run); err != nil {
		return Run{}, DamagedError(id)
	}
	knownStatus := run.Status == Passed || run.Status == Failed || run.Status == Cancelled
	knownAction := run.Action == infer.Run || run.Action == infer.Partial || run.Action == infer.Skip
	if !knownStatus || !knownAction {
		return Run{}, DamagedError(id)
	}
	run.ID = id
	return run, nil
}

// DamagedError is the ID of a stored run that cannot be read.
type DamagedError string

func (id DamagedError) Error() string { return fmt.Sprintf("run %.32s is damaged", string(id)) }
