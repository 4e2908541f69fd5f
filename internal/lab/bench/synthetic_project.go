//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/cisave/cisave/internal/lab/synthetic"
)

// project is a synthetic Python repository. A fifth of its files are tests, each of which has ten cases for one module.
type project struct {
	dir          string
	files, tests int
}

func (p project) modules() int { return p.files - p.tests }

const (
	modulesPerFolder = 50
	modulesPerTest   = 4
	// Every module imports one of the first few.
	commonModules = 5
)

func modulePath(module int) string {
	return fmt.Sprintf("shop/part%d/item%d.py", module/modulesPerFolder, module)
}

func testPath(test int) string {
	module := modulesPerTest * test
	return fmt.Sprintf("tests/part%d/test_item%d.py", module/modulesPerFolder, module)
}

func importOf(module int) string {
	return fmt.Sprintf("from shop.part%d import item%d\n", module/modulesPerFolder, module)
}

const functionSource = `

def price_%d(order):
    # Rounded to cents.
    total = sum(line.price * line.count for line in order.lines)
    return round(total * %d + %d, 2)
`

// moduleSource imports two earlier modules of its folder, and a common one. Only its last function has a version.
func moduleSource(module, version int) string {
	const functions = 12
	var text strings.Builder
	firstInFolder := module / modulesPerFolder * modulesPerFolder
	for _, other := range []int{(firstInFolder + module) / 2, module - 1, module % commonModules} {
		if other < module && (other >= firstInFolder || other < commonModules) {
			text.WriteString(importOf(other))
		}
	}
	for function := range functions - 1 {
		fmt.Fprintf(&text, functionSource, function, module, 0)
	}
	fmt.Fprintf(&text, functionSource, functions-1, module, version)
	return text.String()
}

func testSource(test int) string {
	module := modulesPerTest * test
	testCase := fmt.Sprintf("\n\ndef test_price(order):\n    assert item%d.price_0(order) > 0\n", module)
	return importOf(module) + strings.Repeat(testCase, 10)
}

// importScript returns the project's commits, for git fast-import. The first adds every file. It is followed by a
// commit for each five files, which edits up to three modules.
func (p project) importScript() string {
	var script strings.Builder
	startCommit := func(number int) {
		const header = "commit refs/heads/main\ncommitter A <a%d@example.com> %d +0000\ndata 6\nChange\n"
		fmt.Fprintf(&script, header, number%7, 1_700_000_000+3600*number)
	}
	write := func(path, text string) {
		fmt.Fprintf(&script, "M 644 inline %s\ndata %d\n%s\n", path, len(text), text)
	}

	startCommit(0)
	for module := range p.modules() {
		write(modulePath(module), moduleSource(module, 0))
	}
	for test := range p.tests {
		write(testPath(test), testSource(test))
	}
	random := rand.New(rand.NewPCG(1, 0))
	for commit := 1; commit <= p.files/5; commit++ {
		startCommit(commit)
		for range min(commit, 3) {
			module := random.IntN(p.modules())
			write(modulePath(module), moduleSource(module, commit))
		}
	}
	return script.String()
}

func (b *bench) project(files int) project {
	made := project{files: files, tests: files / 5}
	made.dir = b.generate(fmt.Sprint("project-", files), func(dir string) {
		b.check(os.MkdirAll(dir, 0o777))
		b.git(dir, "", "init", "--quiet", "--initial-branch=main")
		b.git(dir, made.importScript(), "fast-import", "--quiet")
		b.git(dir, "", "repack", "-adfq")
		b.git(dir, "", "reset", "--quiet", "--hard")
		b.settleIndex(dir)
	})
	return made
}

// settleIndex is for a new checkout. git reads any file again that is as new as its index, which is seldom so in CI.
func (b *bench) settleIndex(dir string) {
	time.Sleep(time.Second)
	b.git(dir, "", "update-index", "--refresh", "--force-write-index")
}

func (b *bench) git(dir, input string, args ...string) string {
	out, err := synthetic.Git(b.ctx, dir, input, args...)
	b.check(err)
	return out
}
