package features

import "cmp"

// Team is who waits on an escaped defect, and for how long. A field that is zero is left open.
type Team struct {
	Engineers, DelayHours float64
}

// Or returns the team, with the fields that it leaves open taken from another.
func (t Team) Or(other Team) Team {
	return Team{Engineers: cmp.Or(t.Engineers, other.Engineers), DelayHours: cmp.Or(t.DelayHours, other.DelayHours)}
}

// ObservedTeam measures the team as HybridCISave does, but from the past alone:
// the recent authors, and the mean time from a failure to the next pass on its line.
func ObservedTeam(change *Change, history *History) (team Team) {
	if change.Known() && change.Ancestry != nil {
		team.Engineers = float64(change.Ancestry.TeamSize)
	}
	verdicts := &history.state.Verdicts
	if verdicts.Fixes > 0 {
		team.DelayHours = float64(verdicts.FixSeconds) / secondsPerHour / float64(verdicts.Fixes)
	}
	return team
}

// Herzig15Skips reports whether running a test costs more than skipping it, at
// the constants, in dollars, that HybridCISave takes from Herzig et al.
// A test is never skipped while its time or the team is unknown.
func Herzig15Skips(seconds float64, team Team) bool {
	const (
		machinePerMinute      = 0.03
		falseAlarmChance      = 0.04
		inspection            = 9.60
		defectChance          = 0.07
		escapePerEngineerHour = 4.20
	)
	skipping := defectChance * escapePerEngineerHour * team.DelayHours * team.Engineers
	running := machinePerMinute*seconds/60 + falseAlarmChance*inspection
	return skipping > 0 && running > skipping
}
