//go:build unix

package ci

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

// The pull request passes in full each time, and main then has the very same files.
func TestAPassOfTheSameFilesHidesNoFailure(t *testing.T) {
	const testOfMain = "import os, m, pytest\n" +
		"@pytest.mark.skipif('CI_MERGE_REQUEST_IID' in os.environ, reason='')\n" +
		"def test_main(): assert m.VALUE == 1\n"
	const testOfIgnoredFile = "def test_data(): assert open('ignored').read() == 'good'\n"
	pytest := testenv.PythonPath(t) + " -B -m pytest -p no:cacheprovider"
	testenv.Program(t, "make")
	for name, c := range map[string]struct{ test, command, ignored, want string }{
		"nothing else differs":               {testOfIgnoredFile, pytest, "good", "the very same files"},
		"an ignored file differs":            {testOfIgnoredFile, pytest, "bad", "1 failed"},
		"a test runs only on main":           {testOfMain, pytest, "good", "1 failed"},
		"that test is run through a wrapper": {testOfMain, "make test", "good", "1 failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, gittest.New(t)).with("GITLAB_CI=true", "CI_COMMIT_REF_NAME=main")
			run := func(s sandbox) string {
				args := append([]string{"run", "--"}, strings.Fields(c.command)...)
				printed, _ := s.process(noSetUp, args...).CombinedOutput()
				return string(printed)
			}
			s.Commit("Start", files{
				".cisave.toml": jobtest.NoAudits + "[branches]\nreduce = ['main']",
				".gitignore":   "ignored\n",
				"ignored":      "good",
				"Makefile":     "test:\n\t" + pytest + "\n",
				"m.py":         "VALUE = 1\n",
				"test_m.py":    c.test,
			})
			run(s)

			s.Commit("Change [ci full]", files{"m.py": "VALUE = 2\n"})
			request := s.with(
				"CI_MERGE_REQUEST_IID=1", "CI_MERGE_REQUEST_PROJECT_ID=1", "CI_MERGE_REQUEST_SOURCE_PROJECT_ID=1",
			)
			if printed := run(request); !strings.Contains(printed, "recorded a full run that passed") {
				t.Fatal(printed)
			}
			s.Git("commit", "-q", "--amend", "-m", "Merge")
			s.Write(files{"ignored": c.ignored})
			if printed := run(s); !strings.Contains(printed, c.want) {
				t.Error(printed)
			}
		})
	}
}
