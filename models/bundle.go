package models

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Role is the place of a model in a bundle.
type Role string

// These are the roles. Most are named after the paper whose technique they serve.
const (
	// Gate gives the risk that a build fails.
	Gate Role = "gate"
	// HybridCISave gives that risk as its paper did, from the votes of other techniques.
	HybridCISave Role = "hybridcisave"
	// Abdalkareem20, Jin20 and Machalica19 each supply one of those votes.
	Abdalkareem20 Role = "abdalkareem20"
	Jin20         Role = "jin20"
	Machalica19   Role = "machalica19"
	// TestRisk gives the risk that a single test fails. It has no threshold.
	TestRisk Role = "test_risk"
	// TraceRisk gives that risk from what a trace shows of a test and of the change. It has no threshold either.
	TraceRisk Role = "trace_risk"
)

// Roles lists every role.
func Roles() []Role {
	return []Role{Gate, HybridCISave, Abdalkareem20, Jin20, Machalica19, TestRisk, TraceRisk}
}

// StackRoles returns those of HybridCISave's models.
func StackRoles() []Role { return []Role{HybridCISave, Abdalkareem20, Jin20, Machalica19} }

// AimsAtRecall reports whether the role's model is one of cisave's own, which can be calibrated.
func (r Role) AimsAtRecall() bool { return r == Gate || r == TestRisk || r == TraceRisk }

// Bundle is a set of models, with what is known about them. On disk it is a folder that holds a file for each model,
// and these fields in manifest.json.
type Bundle struct {
	Version       int    `json:"format_version"`
	Gate          Member `json:"gate"`
	HybridCISave  Member `json:"hybridcisave"`
	Abdalkareem20 Member `json:"abdalkareem20"`
	Jin20         Member `json:"jin20"`
	Machalica19   Member `json:"machalica19"`
	TestRisk      Member `json:"test_risk"`
	TraceRisk     Member `json:"trace_risk"`
	// Vocabulary holds the words of commit messages that Abdalkareem20 weighs.
	Vocabulary []Term `json:"vocabulary"`
	// Saidani21 takes part in no decision, and is kept for comparisons.
	Saidani21 SkipRule `json:"saidani21,omitzero"`
	// HeldOut records what each of HybridCISave's thresholds did to projects that were left out of training.
	// It is sorted by threshold, and is empty if that was not measured.
	HeldOut []HeldOut `json:"held_out"`

	// Digest identifies the content of a bundle that has been opened or saved.
	Digest string `json:"-"`
}

// manifest is a bundle as JSON holds it.
type manifest struct {
	*plainBundle
	Gate      *Calibration `json:"calibration"`
	TestRisk  *Calibration `json:"test_calibration"`
	TraceRisk *Calibration `json:"trace_calibration"`
}

// plainBundle lacks the methods of a Bundle, which would otherwise call themselves.
type plainBundle Bundle

func (b *Bundle) manifest() *manifest {
	return &manifest{(*plainBundle)(b), &b.Gate.Calibration, &b.TestRisk.Calibration, &b.TraceRisk.Calibration}
}

// MarshalJSON implements [json.Marshaler].
func (b *Bundle) MarshalJSON() ([]byte, error) { return json.Marshal(b.manifest()) }

// UnmarshalJSON implements [json.Unmarshaler].
func (b *Bundle) UnmarshalJSON(encoded []byte) error { return json.Unmarshal(encoded, b.manifest()) }

// Member is one model of a bundle.
type Member struct {
	Model *Model `json:"-"`
	// File and Features are set by Bundle.Save, from Model.
	File     string   `json:"file"`
	Features []string `json:"features"`
	// Threshold is the lowest risk at which the model says to run. A gate whose threshold is zero follows a recall.
	Threshold float64 `json:"threshold"`
	// Scaling and Calibration are only for the models that can aim at a recall.
	// A manifest has the calibrations beside the members.
	Scaling     Scaling     `json:"scaling,omitzero"`
	Calibration Calibration `json:"-"`
	// Training is nil for a model that was imported without a word on what it was trained on.
	Training *Training `json:"training,omitempty"`
}

// IsForeign reports whether another learner than cisave's own has fitted the model.
func (m *Member) IsForeign() bool { return m.Training == nil || m.Training.Origin != "" }

// KeepsRecall reports whether the model, in a role, may leave anything out in order to keep a recall.
// The cut of tests was designed and cross-validated with the risks of cisave's own learner, which needs no calibration.
func (m *Member) KeepsRecall(role Role) bool {
	return len(m.Calibration) > 0 || (role == TestRisk && !m.IsForeign())
}

// Training records what a model was fitted on.
type Training struct {
	// Origin is empty for cisave's own learners, and Settings then has those that were chosen by validation.
	Origin   Origin `json:"origin,omitempty"`
	Settings string `json:"settings,omitempty"`
	// Fingerprint is the datasets.Fingerprint of the projects, or the digest of a table.
	Fingerprint string   `json:"data_fingerprint"`
	Seed        uint64   `json:"seed"`
	Projects    []string `json:"projects"`
	// CalibratedOn names the further projects on which an imported model was calibrated.
	CalibratedOn []string `json:"calibrated_on,omitempty"`
	// LastStart is that of the newest build of all those projects. It is zero if any start is unknown.
	LastStart time.Time `json:"last_build_started_at,omitzero"`
	Rows      int       `json:"rows"`
	// AUC is measured out of fold. It is nil where there was only one class.
	AUC *float64 `json:"held_out_auc,omitempty"`
}

// Origin says how a foreign model came into a bundle.
type Origin string

// The origins.
const (
	FromCommand Origin = "command"
	FromImport  Origin = "import"
)

// HasSeen reports whether the model may have learnt from a project's builds that started at or after a time.
// The time may be zero, and so may the receiver be nil.
func (t *Training) HasSeen(project string, since time.Time) bool {
	if t == nil {
		return false
	}
	isProject := func(name string) bool { return strings.EqualFold(name, project) }
	knowsProject := slices.ContainsFunc(t.Projects, isProject) || slices.ContainsFunc(t.CalibratedOn, isProject)
	return knowsProject && (t.LastStart.IsZero() || !since.After(t.LastStart))
}

// Term is a word of commit messages, with its inverse document frequency.
type Term struct {
	Word string  `json:"word"`
	IDF  float64 `json:"idf"`
}

// HeldOut is what one threshold did, without guards, to projects that were left out of training.
type HeldOut struct {
	Threshold float64 `json:"threshold"`
	// MedianSaved is the share that the median project saved.
	MedianSaved float64 `json:"median_saved"`
	// MedianSeen and P10Seen are the median and the tenth percentile of the share of failing builds that still ran.
	MedianSeen float64 `json:"median_seen"`
	P10Seen    float64 `json:"p10_seen"`
}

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
	case TraceRisk:
		return &b.TraceRisk
	default:
		return nil
	}
}

// Replace puts a model from elsewhere in one of the Roles, and drops the figures that were measured with the old one.
func (b *Bundle) Replace(role Role, model *Model, threshold float64) {
	*b.Member(role) = Member{Model: model, Threshold: threshold}
	if slices.Contains(StackRoles(), role) {
		b.HeldOut = nil
	}
}

// AtRecall returns HybridCISave's held-out setting that saved the most while the median project saw at least the given
// share of its failing builds. Of equal settings it returns the lowest threshold. If there is none, ok is false.
func (b *Bundle) AtRecall(recall float64) (best HeldOut, ok bool) {
	for _, point := range b.HeldOut {
		if point.MedianSeen >= recall && (!ok || point.MedianSaved > best.MedianSaved) {
			best = point
			ok = true
		}
	}
	return best, ok
}
