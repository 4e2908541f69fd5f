package buildrows

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/layout"
	"github.com/cisave/cisave/internal/table"
)

// Drafts gathers one project's builds from rows. State is whatever an importer keeps of a build until its last row.
// The zero value is ready to use.
type Drafts[State any] struct {
	// NumbersRestart means that each branch or pull request may count its builds from one, as in Jenkins.
	NumbersRestart bool
	// JoinsBuilds means that the rows only add to builds that have come from another source, if there are such.
	JoinsBuilds bool

	// All is in the order of the builds' first rows.
	All   []*Draft[State]
	byKey map[draftKey]*Draft[State]
}

type draftKey struct {
	Name
	line string
}

// Draft is a build of which more rows may follow.
type Draft[State any] struct {
	datasets.Build
	State State

	name Name
	// starts holds the build's dates in the table being read. Their order of day and month is known only at its end.
	starts []table.Date
}

// Add returns the build of a table's current row, after noting what the row says about it.
func (d *Drafts[State]) Add(t *Table) *Draft[State] {
	described := datasets.Build{
		Commit:      t.TextOf(layout.Commit),
		Branch:      t.TextOf(layout.Branch),
		PullRequest: t.PullRequest(),
	}
	key := draftKey{Name: t.BuildName()}
	if d.NumbersRestart {
		key.line = described.Line()
	}
	draft := d.byKey[key]
	if draft == nil {
		draft = &Draft[State]{name: key.Name}
		if d.byKey == nil {
			d.byKey = map[draftKey]*Draft[State]{}
		}
		d.byKey[key] = draft
		d.All = append(d.All, draft)
	}

	setOnce(t, layout.Commit, &draft.Commit, described.Commit)
	setOnce(t, layout.Branch, &draft.Branch, described.Branch)
	setOnce(t, layout.PullRequest, &draft.PullRequest, described.PullRequest)
	if start := t.Start(); len(draft.starts) == 0 || start != draft.starts[len(draft.starts)-1] {
		draft.starts = append(draft.starts, start)
	}
	return draft
}

// Start returns the start that the current row gives.
func (t *Table) Start() table.Date { return t.starts.Read() }

// setOnce stores the value that a row gives for a fact of its build. It rejects the row if an earlier one gave another
// value. The zero value stands for a missing cell.
func setOnce[T comparable](t *Table, field layout.Field, stored *T, given T) {
	var missing T
	if *stored == missing {
		*stored = given
	} else if given != missing && given != *stored {
		t.RejectField(field, "differs from an earlier row of the same build; give each build a name of its own")
	}
}

// End must be called after a table's last row. It returns the table's error, or else its order of day and month.
// The earliest date of a build becomes its start, since some tables give each row a time of its own.
func (d *Drafts[State]) End(t *Table) (datasets.DateOrder, error) {
	if err := t.Err(); err != nil {
		return "", err
	}
	order, err := t.starts.Order()
	if err != nil {
		return "", err
	}
	for _, draft := range d.All {
		for _, date := range draft.starts {
			when := date.In(order)
			if !when.IsZero() && (draft.StartedAt.IsZero() || when.Before(draft.StartedAt)) {
				draft.StartedAt = when
			}
		}
		draft.starts = nil
	}
	return order, nil
}

// Number gives each build an ID, and sorts All by it. existing is the project as the dataset has it, or nil.
//
// If the tables give each build a number of its own, those are the IDs. Otherwise the IDs come from the start times or,
// for builds that are named by commit, from the order of the rows.
func (d *Drafts[State]) Number(existing *datasets.Project) error {
	lacksStarts := slices.ContainsFunc(d.All, func(draft *Draft[State]) bool { return draft.StartedAt.IsZero() })
	unnumbered := d.firstUnnumbered()
	byCommit := unnumbered != nil && d.adoptCommits()
	switch {
	case d.NumbersRestart && !lacksStarts && isNumberedByStart(existing):
		// A short table may repeat no number, although it continues one that did.
		d.numberByStart()
	case unnumbered == nil:
		for _, draft := range d.All {
			draft.ID = draft.name.Number
		}
	case byCommit && (lacksStarts || (d.JoinsBuilds && existing.HasWholeBuilds())):
		d.numberByCommit(existing)
	case lacksStarts:
		const text = "builds such as %.60q have no number of their own, so each needs a %s to put it in order"
		return fmt.Errorf(text, unnumbered.name, layout.StartedAt)
	default:
		d.numberByStart()
	}
	slices.SortFunc(d.All, func(a, b *Draft[State]) int { return cmp.Compare(a.ID, b.ID) })
	return nil
}

func isNumberedByStart(project *datasets.Project) bool {
	if project == nil || project.Builds[0].StartedAt.IsZero() {
		return false
	}
	first := project.Builds[0]
	return first.ID >= datasets.TimeOrderedID(first.StartedAt, 0)
}

// firstUnnumbered returns a build that is named by a text, or by a number that another has too. It may return nil.
func (d *Drafts[State]) firstUnnumbered() *Draft[State] {
	taken := map[Name]bool{}
	for _, draft := range d.All {
		if draft.name.Text != "" || taken[draft.name] {
			return draft
		}
		taken[draft.name] = true
	}
	return nil
}

// adoptCommits reports whether every build is named by its commit, and then sets the commits that are missing.
func (d *Drafts[State]) adoptCommits() bool {
	for _, draft := range d.All {
		name := draft.name.String()
		abbreviatesCommit := commitID.MatchString(name) && strings.HasPrefix(cmp.Or(draft.Commit, name), name)
		if name != draft.Commit && !abbreviatesCommit {
			return false
		}
	}
	for _, draft := range d.All {
		draft.Commit = cmp.Or(draft.Commit, draft.name.String())
	}
	return true
}

// numberByCommit lets a build keep the ID that the dataset has for its commit, and puts the others after all of those.
// So a table can be imported again, and a later table continues the history.
func (d *Drafts[State]) numberByCommit(existing *datasets.Project) {
	known := map[string][]int64{}
	last := int64(0)
	if existing != nil {
		for _, build := range existing.Builds {
			known[build.Commit] = append(known[build.Commit], build.ID)
			last = build.ID
		}
	}
	for _, draft := range d.All {
		if ids := known[draft.Commit]; len(ids) > 0 {
			draft.ID = ids[0]
			known[draft.Commit] = ids[1:]
			continue
		}
		last++
		draft.ID = last
	}
}

// numberByStart gives the same IDs in whatever order the rows came.
func (d *Drafts[State]) numberByStart() {
	slices.SortFunc(d.All, func(a, b *Draft[State]) int {
		byName := cmp.Or(cmp.Compare(a.name.Text, b.name.Text), cmp.Compare(a.name.Number, b.name.Number))
		return cmp.Or(byName, cmp.Compare(a.Line(), b.Line()))
	})
	taken := map[int64]bool{}
	for _, draft := range d.All {
		name := strconv.FormatInt(draft.name.Number, 10) + draft.name.Text
		if d.NumbersRestart {
			name += draft.Line()
		}
		draft.ID = datasets.TimeOrderedID(draft.StartedAt, uint64(crc32.ChecksumIEEE([]byte(name))))
		for taken[draft.ID] {
			draft.ID++
		}
		taken[draft.ID] = true
	}
}

func (n Name) String() string { return cmp.Or(n.Text, strconv.FormatInt(n.Number, 10)) }
