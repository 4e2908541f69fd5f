// Package testresults imports tables with a row for each run of a test.
package testresults

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/parquetfile"
	"github.com/cisave/cisave/internal/table"
)

// Summary accounts for every row read.
type Summary struct {
	Rows int `json:"rows"`
	// Repeats are further attempts at a test in a build.
	Repeats int `json:"merged_repeats"`
	Skipped int `json:"dropped_skipped"`
	// OnUnknownBuilds counts the results for a project whose builds came from elsewhere, and lack theirs.
	OnUnknownBuilds int `json:"dropped_on_unknown_builds"`

	Builds  int `json:"builds"`
	Results int `json:"results"`
	Failed  int `json:"failed_results"`
	Untimed int `json:"untimed_results"`
}

// Importer gathers one project's results from any number of tables.
type Importer struct {
	Layout  Layout
	Summary *Summary

	builds map[buildName]*partialBuild
	// names numbers the tests, so that each name is held once.
	names    []string
	numberOf map[string]int32
}

// buildName has a number or, for a name such as a UUID, text.
type buildName struct {
	number int64
	text   string
}

type partialBuild struct {
	datasets.Build
	position map[int32]int32
	// dates holds those of the table being read, whose day order is known only at its end.
	dates []table.Date
}

// Read adds a table.
func (im *Importer) Read(path string) error {
	l := im.Layout
	rows, err := parquetfile.OpenTable(path, l.Name(Build), l.Name(Test), l.Name(Outcome))
	if err != nil {
		return err
	}
	defer rows.Close()
	r := rowReader{Reader: rows, unit: l.Unit, verdicts: l.verdicts(), columns: map[Field]int{}}
	for _, field := range fields {
		r.columns[field] = l.column(rows, field)
	}
	if err := rows.Err(); err != nil {
		return fmt.Errorf("%w; --column FIELD=NAME maps a column of another name", err)
	}
	if im.builds == nil {
		im.builds = map[buildName]*partialBuild{}
		im.numberOf = map[string]int32{}
	}
	dates := rows.Dates(r.columns[StartedAt], l.DateOrder)
	for rows.Scan() {
		im.Summary.Rows++
		result, ran := r.result()
		if !ran {
			im.Summary.Skipped++
			continue
		}
		name := r.buildName()
		build := im.builds[name]
		if build == nil {
			build = &partialBuild{position: map[int32]int32{}}
			im.builds[name] = build
		}
		r.describe(&build.Build)
		if date := dates.Read(); len(build.dates) == 0 || date != build.dates[len(build.dates)-1] {
			build.dates = append(build.dates, date)
		}
		im.add(build, result)
	}
	order, err := dates.Order()
	for _, build := range im.builds {
		build.settleStart(order)
	}
	return cmp.Or(rows.Err(), err)
}

func (im *Importer) add(build *partialBuild, result datasets.TestResult) {
	number, known := im.numberOf[result.Test]
	if !known {
		number = int32(len(im.names))
		im.names = append(im.names, result.Test)
		im.numberOf[result.Test] = number
	}
	result.Test = im.names[number]
	if position, repeated := build.position[number]; repeated {
		build.Tests[position] = build.Tests[position].With(result)
		im.Summary.Repeats++
		return
	}
	build.position[number], build.Tests = int32(len(build.Tests)), append(build.Tests, result)
}

// settleStart takes the earliest time, since some tables give each test its own.
func (b *partialBuild) settleStart(order table.DateOrder) {
	for _, date := range b.dates {
		if when := date.In(order); !when.IsZero() && (b.StartedAt.IsZero() || when.Before(b.StartedAt)) {
			b.StartedAt = when
		}
	}
	b.dates = nil
}

// Builds returns the builds by rising ID, each with its tests in the order of the rows.
func (im *Importer) Builds() ([]datasets.Build, error) {
	names := make([]buildName, 0, len(im.builds))
	for name := range im.builds {
		names = append(names, name)
	}
	slices.SortFunc(names, func(a, b buildName) int {
		return cmp.Or(strings.Compare(a.text, b.text), cmp.Compare(a.number, b.number))
	})
	byTime := len(names) > 0 && names[len(names)-1].text != ""
	builds := make([]datasets.Build, len(names))
	taken := map[int64]bool{}
	for i, name := range names {
		build := im.builds[name].Build
		build.ID = name.number
		if byTime {
			if build.StartedAt.IsZero() {
				return nil, fmt.Errorf("builds such as %.60q are not numbered, so each needs a %s to put it in order", names[len(names)-1].text, im.Layout.Name(StartedAt))
			}
			build.ID = datasets.TimeOrderedID(build.StartedAt, uint64(crc32.ChecksumIEEE(fmt.Append(nil, name.number, name.text))))
		}
		for taken[build.ID] {
			build.ID++
		}
		taken[build.ID] = true
		builds[i] = summed(build)
	}
	slices.SortFunc(builds, func(a, b datasets.Build) int { return cmp.Compare(a.ID, b.ID) })
	return builds, nil
}

// summed gives a build the outcome and time of its tests.
func summed(build datasets.Build) datasets.Build {
	build.FromTests = true
	for _, result := range build.Tests {
		if result.Failed {
			build.Failed = true
			build.AddFailedTests(datasets.CleanTestName(result.Test))
		}
		if !math.IsNaN(result.Seconds) {
			build.Seconds += result.Seconds
		}
	}
	if build.Seconds == 0 {
		build.Seconds = math.NaN()
	}
	return build
}

// Keep drops the builds that a project from another source lacks, and counts the rest.
// Two sources number their builds differently, so they would not make one history.
func (s *Summary) Keep(builds []datasets.Build, existing *datasets.Project) []datasets.Build {
	fromElsewhere := existing != nil && slices.ContainsFunc(existing.Builds, func(build datasets.Build) bool { return !build.FromTests })
	return slices.DeleteFunc(builds, func(build datasets.Build) bool {
		if fromElsewhere && existing.Build(build.ID) == nil {
			s.OnUnknownBuilds += len(build.Tests)
			return true
		}
		s.Builds++
		s.Results += len(build.Tests)
		for _, result := range build.Tests {
			if result.Failed {
				s.Failed++
			}
			if math.IsNaN(result.Seconds) {
				s.Untimed++
			}
		}
		return false
	})
}
