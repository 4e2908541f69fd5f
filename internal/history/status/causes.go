package status

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
)

// Cause is a reason for which builds ran in full.
type Cause struct {
	Cause   string  `json:"cause"`
	Builds  int     `json:"builds"`
	Seconds float64 `json:"seconds"`
}

// guardCauses describes the guards that run everything.
var guardCauses = map[infer.GuardName]string{
	infer.GuardOff:          "cisave was turned off",
	infer.GuardProtected:    "The default branch, a tag or another run that is never reduced",
	infer.GuardRerun:        "A re-run of a commit",
	infer.GuardAudit:        "An audit, which checks what would have been left out",
	infer.GuardOpenFailure:  "An earlier failure had not been fixed",
	infer.GuardManySkips:    "Many runs in a row had been reduced",
	infer.GuardCatchUp:      "The default branch was due for a full run",
	infer.GuardOldBase:      "The last full pass was too old",
	infer.GuardMarkedFull:   "A commit message asked for it",
	infer.GuardOwnFiles:     "cisave's own settings changed",
	infer.GuardBuildFiles:   "Build, dependency or CI files changed",
	infer.GuardUnknownFiles: "Files of an unknown use changed",
}

// CauseOf names one cause of a full run, however many there were. plan is nil if the run had none.
func CauseOf(plan *history.PlanSummary) string {
	if plan == nil {
		return "It was recorded without a plan"
	}
	// A build that would have run in full anyway is not put down to the audit.
	guards := slices.DeleteFunc(slices.Clone(plan.Guards), func(guard infer.GuardName) bool {
		return guardCauses[guard] == "" || (guard == infer.GuardAudit && plan.Would == infer.Run)
	})
	switch {
	case len(guards) > 0:
		return guardCauses[guards[0]]
	case plan.Doubt:
		return "There was no earlier pass to compare with, or the change could not be read"
	case plan.Would != "" && plan.Would != infer.Run:
		return "cisave was only observing"
	case plan.Action != infer.Run:
		return "The command could not be narrowed"
	default:
		return "The change could affect any test"
	}
}

// AddCause counts a full build in a list of causes.
func AddCause(causes []Cause, cause string, seconds float64) []Cause {
	place := slices.IndexFunc(causes, func(known Cause) bool { return known.Cause == cause })
	if place < 0 {
		return append(causes, Cause{Cause: cause, Builds: 1, Seconds: seconds})
	}
	causes[place].Builds++
	causes[place].Seconds += seconds
	return causes
}

// SortCauses puts the most costly first.
func SortCauses(causes []Cause) {
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.Seconds, a.Seconds) })
}

func (s *Summary) countFullRun(build *history.Build) {
	seconds, _ := build.Seconds()
	s.FullRuns = AddCause(s.FullRuns, CauseOf(build.First().Plan), seconds)
}
