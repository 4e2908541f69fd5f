package models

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
)

// Roles lists every role.
func Roles() []Role {
	return []Role{Gate, HybridCISave, Abdalkareem20, Jin20, Machalica19, TestRisk}
}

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
	// Vocabulary holds the words of commit messages that Abdalkareem20 weighs.
	Vocabulary []Term `json:"vocabulary"`
	// Saidani21 takes part in no decision, and is kept for comparisons.
	Saidani21 SkipRule `json:"saidani21,omitzero"`
	// Calibration belongs to Gate.
	Calibration Calibration `json:"calibration"`
	// HeldOut records what each of HybridCISave's thresholds did to projects that were left out of training.
	// It is sorted by threshold, and is empty if that was not measured.
	HeldOut []HeldOut `json:"held_out"`
}

// Member is one model of a bundle.
type Member struct {
	Model *Model `json:"-"`
	// File and Features are set by Bundle.Save, from Model.
	File     string   `json:"file"`
	Features []string `json:"features"`
	// Threshold is the lowest risk at which the model says to run. A gate whose threshold is zero follows a recall.
	Threshold float64 `json:"threshold"`
	// Training is nil for an imported model.
	Training *Training `json:"training,omitempty"`
}

// Training records what a model was fitted on.
type Training struct {
	// Fingerprint is the datasets.Fingerprint of the projects.
	Fingerprint string   `json:"data_fingerprint"`
	Seed        uint64   `json:"seed"`
	Projects    []string `json:"projects"`
	Rows        int      `json:"rows"`
	// AUC is measured out of fold. It is nil where there was only one class.
	AUC *float64 `json:"held_out_auc,omitempty"`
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
	default:
		return nil
	}
}

// Replace puts a model from elsewhere in one of the Roles, and drops the figures that were measured with the old one.
func (b *Bundle) Replace(role Role, model *Model, threshold float64) {
	*b.Member(role) = Member{Model: model, Threshold: threshold}
	switch role {
	case Gate:
		b.Calibration = nil
	case HybridCISave, Abdalkareem20, Jin20, Machalica19:
		b.HeldOut = nil
	case TestRisk:
		// The bundle holds no figures for it.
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
