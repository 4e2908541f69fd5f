package infer_test

import (
	"fmt"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/testenv"
	"github.com/cisave/cisave/models"
)

// BenchmarkGate times everything between a mined commit and its risk, with the
// embedded bundle. Machalica19's threshold is put out of reach, so that no test
// ends the scoring early: this is the worst case.
func BenchmarkGate(b *testing.B) {
	bundle := testenv.Must(models.Open(models.DefaultBundle))(b)
	bundle.Machalica19.Threshold = 1
	engine := testenv.Must(infer.NewEngine(bundle))(b)
	for _, tests := range []int{0, 1000} {
		commit := &datasets.Commit{Commits: 1, Terms: []string{"fix", "the", "cart"}, Ancestry: &datasets.Ancestry{ProjectDays: 900, FileChanges: 12}}
		for i := range 10 {
			commit.Files = append(commit.Files, &datasets.FileChange{Path: fmt.Sprintf("core/src/main/java/shop/Cart%d.java", i), Kind: datasets.Source, Edit: datasets.Content, Added: 9})
		}
		for i := range tests {
			test := &datasets.TestFile{Path: fmt.Sprintf("core/src/test/java/shop/part%04d/CartItemTest.java", i), Cases: i % 40}
			commit.Reach = append(commit.Reach, datasets.Reach{Test: test, Distance: 1 + i%5})
		}
		for _, technique := range []infer.Technique{infer.CISave, infer.HybridCISave} {
			b.Run(fmt.Sprint(technique, "/tests=", tests), func(b *testing.B) {
				for b.Loop() {
					request := infer.Request{Change: features.Fold(commit)}
					engine.Assess(technique, request, func() *infer.Evidence { return engine.Examine(request.Change) }, &infer.History{}, infer.Guards(true))
				}
			})
		}
	}
}
