//go:build unix

package integrations

import (
	"fmt"
	"maps"
	"testing"

	"github.com/cisave/cisave/internal/repo/gittest"
)

type files = gittest.Files

// ran counts, by package, how often the project's tests ran.
type ran = map[string]int

// testFile is the format of each package's test. Its argument is the package's name.
const testFile = `package %[1]s

import (
	"os"
	"testing"
)

func TestIt(t *testing.T) {
	file, _ := os.OpenFile(os.Getenv("RAN"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	file.WriteString(%[1]q)
	if Value == 9 {
		t.Fail()
	}
}
`

// newProject returns a Go module with the packages a and b. Each has a test that appends the package's name to the
// file $RAN, and fails if the package's Value is 9.
func newProject(t *testing.T) *gittest.Repo {
	repo := gittest.New(t)
	repo.Commit("Start", projectFiles())
	return repo
}

func projectFiles() files {
	all := files{"go.mod": "module m\n", ".cisave.toml": "recall = 1\nguards.off = ['audit', 'failed-tests']"}
	for _, name := range []string{"a", "b"} {
		maps.Copy(all, setValue(name, "1"))
		all[name+"/code_test.go"] = fmt.Sprintf(testFile, name)
	}
	return all
}

// setValue returns the change that sets a package's Value.
func setValue(name, value string) files {
	return files{name + "/code.go": "package " + name + "\nconst Value = " + value + "\n"}
}
