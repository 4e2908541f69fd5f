package infer

import (
	"hash/crc32"
	"iter"
	"maps"
	"math"
	"math/rand/v2"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
)

// Rival is a technique that gates builds in replays only, so that others can be compared with it.
type Rival struct {
	// Risk is compared with a setting's threshold. At NaN the build runs. It is called from many threads.
	Risk func(*Situation) float64
	// Blind means that it does not read the change, and so has no reason to run one that is in doubt.
	// Otherwise Risk is only asked about a change that is known.
	Blind bool
}

// Rivals holds some by name.
type Rivals map[Technique]Rival

// WithRivals returns an engine whose replays also take settings of the rivals.
func (e *Engine) WithRivals(rivals Rivals) *Engine {
	with := *e
	with.rivals = Rivals{}
	maps.Copy(with.rivals, e.rivals)
	maps.Copy(with.rivals, rivals)
	return &with
}

// Situation is a build that a rival is to score. Like a [Request], it has no outcome or duration.
type Situation struct {
	Request
	// History holds only the builds that this setting ran.
	History *History

	replay *replay
	build  int
	votes  *Votes
}

// Evidence returns what the bundle's extractors make of the change.
func (s *Situation) Evidence() *Evidence { return s.replay.examine(s.Change) }

// Votes returns the six votes.
func (s *Situation) Votes() Votes {
	if s.votes == nil {
		s.votes = new(s.Evidence().Votes(s.Request, s.History))
	}
	return *s.votes
}

// Draw returns a number in [0, 1) that depends only on the seed, the project and the build's place in it.
func (s *Situation) Draw() float64 {
	stream := uint64(crc32.ChecksumIEEE([]byte(s.replay.project.Name)))<<32 | uint64(s.build)
	return rand.New(rand.NewPCG(s.replay.Seed, stream)).Float64()
}

// Lineage yields the build's commit and then its first parents, as far as they were mined.
func (s *Situation) Lineage() iter.Seq[features.Ancestor] {
	return Lineage(s.replay.project.Commits, s.Commit)
}

// Lineage yields a commit and then its first parents, as far as commits has them.
func Lineage(commits map[string]*datasets.Commit, id string) iter.Seq[features.Ancestor] {
	return func(yield func(features.Ancestor) bool) {
		for c := commits[id]; c != nil; c = commits[c.FirstParent()] {
			if !yield(features.Ancestor{Author: c.Author, Time: c.Time, MarkedSkip: c.MarkedSkip}) {
				return
			}
		}
	}
}

// byRival returns the assessment with a rival's risk in place of its own.
func (a Assessment) byRival(rival Rival, s *Situation) Assessment {
	if rival.Blind {
		a.Doubt = ""
	}
	a.Risk = math.NaN()
	if a.Doubt == "" {
		a.Risk = rival.Risk(s)
	}
	return a
}
