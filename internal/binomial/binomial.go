// Package binomial gives the confidence interval of a proportion that was counted.
package binomial

import "math"

// z is the 97.5% quantile of the standard normal distribution.
const z = 1.959963984540054

// Wilson returns the lower and the upper end of Wilson's 95% score interval for the proportion successes/trials.
// Unlike the normal approximation, it keeps a width when all trials have the same outcome.
// Both ends are NaN if there are no trials.
func Wilson(successes, trials int) [2]float64 {
	k := float64(successes)
	n := float64(trials)
	centre := (k + z*z/2) / (n + z*z)
	halfWidth := z * math.Sqrt(k*(n-k)/n+z*z/4) / (n + z*z)
	return [2]float64{max(0, centre-halfWidth), min(1, centre+halfWidth)}
}
