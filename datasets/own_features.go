package datasets

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

// OwnFeatures holds the values of a team's own columns for one build. Each name starts with [OwnPrefix].
type OwnFeatures map[string]float64

// OwnPrefix keeps a team's features apart from cisave's, in this release and in later ones.
const OwnPrefix = "own_"

var ownName = regexp.MustCompile(`^[a-z0-9_]{1,60}$`)

// OwnFeatureName returns the name under which models know a team's column.
func OwnFeatureName(column string) (string, error) {
	name := strings.NewReplacer(" ", "_", "-", "_", ".", "_").Replace(strings.ToLower(strings.TrimSpace(column)))
	name = strings.TrimPrefix(name, OwnPrefix)
	if !ownName.MatchString(name) {
		return "", fmt.Errorf("%.80q cannot name a feature; use up to 60 letters from a to z, digits and _", column)
	}
	return OwnPrefix + name, nil
}

// OwnColumns returns, sorted, the names of the own features that any build has.
func OwnColumns(projects []*Project) []string {
	names := map[string]bool{}
	for _, project := range projects {
		for _, build := range project.Builds {
			for name := range build.Own {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// AppendTo appends the values of some columns to a row, with NaN for each that is missing.
func (f OwnFeatures) AppendTo(row []float64, columns []string) []float64 {
	for _, name := range columns {
		value, isGiven := f[name]
		if !isGiven {
			value = math.NaN()
		}
		row = append(row, value)
	}
	return row
}
