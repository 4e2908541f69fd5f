package infer

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
)

// GuardName identifies a rule that runs a build whatever its risk.
type GuardName string

// The guards. The last three call only for some tests, and the others for all.
const (
	GuardOff          GuardName = "off"
	GuardOwnFiles     GuardName = "cisave-files"
	GuardProtected    GuardName = "protected"
	GuardRerun        GuardName = "re-run"
	GuardOpenFailure  GuardName = "open-failure"
	GuardManySkips    GuardName = "many-skips"
	GuardCatchUp      GuardName = "catch-up"
	GuardOldBase      GuardName = "old-base"
	GuardAudit        GuardName = "audit"
	GuardMarkedFull   GuardName = "ci-full"
	GuardBuildFiles   GuardName = "build-files"
	GuardUnknownFiles GuardName = "unknown-files"
	GuardChangedTests GuardName = "changed-tests"
	GuardFailedTests  GuardName = "failed-tests"
	GuardCheapTests   GuardName = "cheap-tests"
)

// OptionalGuards lists those that configuration may turn off.
// A change to the configuration cannot excuse itself, and CISAVE=off always works.
func OptionalGuards() []GuardName {
	return []GuardName{
		GuardProtected, GuardRerun, GuardOpenFailure, GuardManySkips, GuardCatchUp, GuardOldBase, GuardAudit,
		GuardMarkedFull, GuardBuildFiles, GuardUnknownFiles, GuardChangedTests, GuardFailedTests, GuardCheapTests,
	}
}

// GuardSetting says which guards apply. The zero value has none, like the papers.
type GuardSetting struct {
	Enabled bool
	Off     []GuardName
	GuardLimits
}

// GuardLimits holds the numbers that some guards go by. Each is at least 1.
type GuardLimits struct {
	// AuditOneIn is how many commits there are for each audit.
	AuditOneIn int
	// MaxReducedRuns is the number of reduced runs in a row after which many-skips fires.
	MaxReducedRuns int
	// CatchUpCommits and CatchUpHours are the longest that a reduced default branch goes without a full run.
	CatchUpCommits, CatchUpHours int
	// MaxBaseDays is the age of a base at which old-base fires.
	MaxBaseDays int
	// RecentFailureDays is how long failed-tests goes on running a test that has failed.
	RecentFailureDays int
	// CheapSeconds is the time below which the affected tests are not worth the risk of a prediction.
	CheapSeconds int
}

const defaultAuditOneIn = 20

// Guards returns the default guards, or none.
func Guards(enabled bool) GuardSetting {
	limits := GuardLimits{
		AuditOneIn:        defaultAuditOneIn,
		MaxReducedRuns:    10,
		CatchUpCommits:    10,
		CatchUpHours:      24,
		MaxBaseDays:       7,
		RecentFailureDays: 7,
		CheapSeconds:      30,
	}
	return GuardSetting{Enabled: enabled, GuardLimits: limits}
}

func (g *GuardSetting) applies(name GuardName) bool { return g.Enabled && !g.isOff(name) }

func (g *GuardSetting) isOff(name GuardName) bool { return slices.Contains(g.Off, name) }

func (g *GuardSetting) equal(other *GuardSetting) bool {
	return g.Enabled == other.Enabled && g.GuardLimits == other.GuardLimits && slices.Equal(g.Off, other.Off)
}

func (g *GuardSetting) auditOneIn() int { return cmp.Or(g.AuditOneIn, defaultAuditOneIn) }

// drawsForAudit hashes the commit's ID again, so that IDs of any form are drawn evenly.
func (g *GuardSetting) drawsForAudit(commit string) bool {
	digest := sha256.Sum256([]byte(commit))
	return int64(binary.BigEndian.Uint32(digest[:]))%int64(g.auditOneIn()) == 0
}

func (g *GuardSetting) auditGuard() Guard {
	reason := fmt.Sprintf("one commit in %d, drawn by its hash, always runs", g.auditOneIn())
	return Guard{Name: GuardAudit, Reason: reason}
}
