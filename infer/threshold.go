package infer

import (
	"math"

	"github.com/cisave/cisave/features"
)

// worthOnDefaultBranch is what a skip saves there, as a share of what it saves elsewhere.
// A scheduled run later tests some of the tips that were skipped, so misses are better spent on other lines.
const worthOnDefaultBranch = 0.8

// thresholdForMisses returns the lowest risk at which a build runs, if a share of the failures may be missed.
// That is the lower of what the suite's two accounts allow, and the account that gives it is returned too.
func thresholdForMisses(misses *features.Misses, missShare float64) (float64, *features.MissAccount) {
	// The recent account is noisy. Without some leeway it would often be the lower by chance.
	const leeway = 1.5
	recent := thresholdOfAccount(&misses.Recent, leeway*missShare)
	long := thresholdOfAccount(&misses.Long, missShare)
	if recent < long {
		return recent, &misses.Recent
	}
	return long, &misses.Long
}

// thresholdOfAccount starts from the geometric mean of the share that may be missed and the suite's failure rate,
// since a suite that seldom fails has few misses to spend. The threshold then falls without limit while the misses
// are ahead of that share, and at most doubles while they lag.
func thresholdOfAccount(account *features.MissAccount, missShare float64) float64 {
	const (
		scale = 0.6
		// A new suite is taken to have had a few failures in some builds.
		assumedFailures, assumedBuilds = 4.6, 40
		// The threshold moves by a factor of e for the misses that this many failures would allow.
		slackFailures = 60
		maxGrowth     = 2
	)
	if missShare <= 0 {
		return 0
	}
	missShare = min(missShare, 0.99)
	failureRate := (account.Seen + assumedFailures) / (account.Builds + assumedBuilds)
	start := scale * math.Sqrt(missShare*failureRate) / account.Correction()
	unspentMisses := account.Seen*missShare/(1-missShare) - account.Missed()
	return start * min(maxGrowth, math.Exp(unspentMisses/(slackFailures*missShare)))
}
