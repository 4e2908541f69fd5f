// Package binomial says how sure a counted share is.
package binomial

import "math"

// Wilson is the 95% score interval of a share, which stays honest near zero and one.
func Wilson(part, whole int) [2]float64 {
	const z = 1.959963984540054
	k := float64(part)
	n := float64(whole)
	centre := (k + z*z/2) / (n + z*z)
	half := z * math.Sqrt(k*(n-k)/n+z*z/4) / (n + z*z)
	return [2]float64{max(0, centre-half), min(1, centre+half)}
}
