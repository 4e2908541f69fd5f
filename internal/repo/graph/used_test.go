package graph

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/testenv"
)

var modules = []string{"a", "b", "c", "d", "e", "f", "test_x", "test_y"}

// drawModule returns Python code that imports some modules, and links loosely to others by their files' names.
func drawModule(t *rapid.T) string {
	var code strings.Builder
	code.WriteString("def test_it(): pass\n")
	for _, name := range rapid.SliceOfN(rapid.SampledFrom(modules), 0, 3).Draw(t, "imports") {
		fmt.Fprintf(&code, "import %s\n", name)
	}
	for _, name := range rapid.SliceOfN(rapid.SampledFrom(modules), 0, 1).Draw(t, "names") {
		fmt.Fprintf(&code, "open('%s.py')\n", name)
	}
	return code.String()
}

// drawCommit edits, adds and deletes some modules, both in the graph and among the files.
func drawCommit(t *rapid.T, g *Graph, files tree) []Changed {
	var changes []Changed
	for _, name := range rapid.SliceOfDistinct(rapid.SampledFrom(modules), rapid.ID).Draw(t, "changed") {
		path := name + ".py"
		var file *File
		if rapid.IntRange(0, 3).Draw(t, "edit") == 3 {
			delete(files, path)
		} else {
			files[path] = drawModule(t)
			file = newFile(path, files[path])
		}
		changes = append(changes, Changed{Path: path, Previous: g.Set(path, file)})
	}
	return changes
}

func TestOneWalkAgreesWithAWalkFromEachChangeInANewGraph(t *testing.T) {
	isUser := func(file *File) bool { return file.Path == "test_x.py" }
	testenv.Property(t, func(t *rapid.T) {
		g := New()
		files := tree{}
		for range 6 {
			changes := drawCommit(t, g, files)
			fresh := files.graph()
			wantUsed := map[string]bool{}
			wantLoosely := map[string]bool{}
			for _, change := range changes {
				if len(fresh.Reach([]Changed{change})) > 0 {
					wantUsed[change.Path] = true
				}
				if fresh.LooselyUsedBy([]Changed{change}, isUser)[change.Path] {
					wantLoosely[change.Path] = true
				}
			}
			used := g.UsedByTests(changes)
			if !maps.Equal(used, wantUsed) {
				t.Fatalf("tests use %v, want %v", used, wantUsed)
			}
			loosely := g.LooselyUsedBy(changes, isUser)
			if !maps.Equal(loosely, wantLoosely) {
				t.Fatalf("test_x.py loosely uses %v, want %v", loosely, wantLoosely)
			}
		}
	})
}

// fan returns a graph in which one package embeds n files, n packages import that one, and one test lies behind them.
// It also returns a change to each of the embedded files.
func fan(n int) (*Graph, []Changed) {
	files := tree{
		"go.mod":          "module m\n",
		"core/core.go":    "package core\n//go:embed texts\nvar Texts embed.FS\n",
		"top/top_test.go": "package top\nimport _ \"m/p0\"\n",
	}
	var changes []Changed
	for i := range n {
		files[fmt.Sprintf("p%d/p.go", i)] = "package p\nimport _ \"m/core\"\n"
		text := fmt.Sprintf("core/texts/%d.json", i)
		files[text] = "{}"
		changes = append(changes, Changed{Path: text})
	}
	return files.graph(), changes
}

func TestManyChangesPassThroughEachFileAtMostTwice(t *testing.T) {
	g, changes := fan(300)
	used := g.UsedByTests(changes)
	if len(used) != len(changes) {
		t.Errorf("tests use %d of the %d embedded files, want all", len(used), len(changes))
	}
	if g.steps > 2*len(g.nodes) {
		t.Errorf("the search took %d steps through %d files", g.steps, len(g.nodes))
	}
}

func BenchmarkUsedByTests(b *testing.B) {
	for _, n := range []int{1000, 16000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			g, changes := fan(n)
			for b.Loop() {
				g.UsedByTests(changes)
			}
		})
	}
}

func BenchmarkRemoveAndRestoreEveryFile(b *testing.B) {
	for _, n := range []int{10000, 160000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			g, _ := fan(n)
			files := g.Files()
			for b.Loop() {
				for _, file := range files {
					g.Set(file.Path, nil)
				}
				for _, file := range files {
					g.Set(file.Path, file)
				}
			}
		})
	}
}
