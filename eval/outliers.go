package eval

// This file tells whether a saving rests on a few builds that hung, or that waited in a queue.

import (
	"fmt"
	"math"
	"slices"
)

// A build is an outlier if it is among the few longest, and also took many times as long as the median build.
const (
	outlierFactor = 5
	outlierShare  = 0.02
	// leastOutliers is how many may be outliers, however few builds there are.
	leastOutliers = 3
)

func (m *ProjectMetrics) addOutliers(costs []BuildCost) {
	m.SavedWithoutOutliers = m.SavedDuration
	seconds := Values(costs, func(cost BuildCost) float64 { return cost.Seconds })
	if !m.SavedDuration.Defined() {
		return
	}
	limit := outlierFactor * float64(Median(seconds))
	most := max(leastOutliers, int(outlierShare*float64(len(costs))))
	long := slices.DeleteFunc(seconds, func(duration float64) bool { return duration <= limit })
	if len(long) > most {
		slices.Sort(long)
		limit = long[len(long)-most-1]
	}

	var saved Ratio
	for _, cost := range costs {
		if cost.Seconds > limit {
			m.Outliers++
			continue
		}
		saved.Part += cost.Saved()
		saved.Whole += cost.Seconds
	}
	m.SavedWithoutOutliers = saved.Share()
}

// OutlierWarning says so if much of the saving comes from outlying durations. Otherwise it returns "".
func (s SettingMetrics) OutlierWarning() string {
	const leastPoints, leastShare = 0.01, 0.2
	excess := float64(s.SavedDuration - s.SavedWithoutOutliers)
	if math.IsNaN(excess) || excess < max(leastPoints, leastShare*float64(s.SavedDuration)) {
		return ""
	}
	outliers := 0
	for _, project := range s.Projects {
		outliers += project.Outliers
	}
	const text = "the saving of %s at %s rests on %d builds that took over %d times the median; without them it is %s"
	return fmt.Sprintf(text, s.SavedDuration.Percent(), s.Setting, outliers, outlierFactor,
		s.SavedWithoutOutliers.Percent())
}
