package replay

import (
	"hash/crc32"
	"iter"
	"math/rand/v2"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/hybrid"
)

// currentBuild is the build that all of a replay's cohorts are deciding.
// They see it only as an [infer.Replay], which does not tell its outcome.
type currentBuild struct {
	datasets.Build
	replay *buildReplay
	// place is its place in the project.
	place   int
	failing []*datasets.TestFile
	// examined lets the cohorts that have the same base share the work on their change.
	examined map[*features.Change]*hybrid.Examination
}

func newCurrentBuild(replay *buildReplay, place int) *currentBuild {
	build := replay.project.Builds[place]
	return &currentBuild{
		Build:    build,
		replay:   replay,
		place:    place,
		failing:  replay.project.FailingTests(build),
		examined: map[*features.Change]*hybrid.Examination{},
	}
}

func (b *currentBuild) Examine(change *features.Change) *hybrid.Examination {
	if b.examined[change] == nil {
		b.examined[change] = b.replay.engine.Voters().Examine(change)
	}
	return b.examined[change]
}

func (b *currentBuild) Draw() float64 {
	project := crc32.ChecksumIEEE([]byte(b.replay.project.Name))
	stream := uint64(project)<<32 | uint64(b.place)
	return rand.New(rand.NewPCG(b.replay.Seed, stream)).Float64()
}

func (b *currentBuild) Lineage() iter.Seq[features.Ancestor] {
	return features.Lineage(b.replay.project.Commits, b.Commit)
}
