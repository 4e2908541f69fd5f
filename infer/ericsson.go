package infer

import (
	"cmp"
	"slices"

	"github.com/cisave/cisave/features"
)

// The techniques of Najafi, Shang and Rigby (ICSE-SEIP 2019). They know only the
// days before the build's, and run a test that had no result by then.

func (s *suite) tally(c *candidate) features.Tally {
	return s.history.tests.Tally(c.id, s.request.Time)
}

func prio(s *suite) {
	for _, c := range s.tests {
		c.priority = s.tally(c).Priority()
	}
}

func freqSelect(s *suite) {
	for _, c := range s.tests {
		if tally := s.tally(c); tally.Runs > 0 && len(tally.TruePositives) == 0 {
			c.leaveOut("has never found a fault")
		}
	}
}

// assocFreqSelect goes down FreqSelect's tests by fault rate, and of associated ones keeps the quickest.
func assocFreqSelect(s *suite) {
	freqSelect(s)
	type tallied struct {
		*candidate
		tally features.Tally
	}
	var frequent, kept []tallied
	for _, c := range s.tests {
		if tally := s.tally(c); tally.Runs > 0 && len(tally.TruePositives) >= features.MinSupport {
			frequent = append(frequent, tallied{c, tally})
		}
	}
	slices.SortFunc(frequent, func(a, b tallied) int {
		return cmp.Or(cmp.Compare(b.tally.FaultRate(), a.tally.FaultRate()), a.given-b.given)
	})
	const reason = "fails together with a quicker test"
	for _, test := range frequent {
		associated := func(other tallied) bool { return features.Associated(test.tally, other.tally) }
		if slices.ContainsFunc(kept, func(other tallied) bool {
			return other.tally.MeanSeconds() <= test.tally.MeanSeconds() && associated(other)
		}) {
			test.leaveOut(reason)
			continue
		}
		kept = append(slices.DeleteFunc(kept, func(other tallied) bool {
			redundant := associated(other)
			if redundant {
				other.leaveOut(reason)
			}
			return redundant
		}), test)
	}
}

func theoSelect(s *suite) {
	for _, c := range s.tests {
		if tally := s.tally(c); tally.Runs > 0 && tally.TheoSkips(s.setting.Team) {
			c.leaveOut("costs more to run than to skip")
		}
	}
}
