package testenv

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// recorder notes how a helper would have ended a test.
type recorder struct {
	testing.TB
	ending string
}

func (r *recorder) Skip(args ...any)  { r.end("skip: " + fmt.Sprint(args...)) }
func (r *recorder) Fatal(args ...any) { r.end("fail: " + fmt.Sprint(args...)) }

// end keeps the first ending, since a real test would not go on after it.
func (r *recorder) end(ending string) {
	if r.ending == "" {
		r.ending = ending
	}
}

func TestWhatIsMissingSkipsUnlessAllIsRequired(t *testing.T) {
	cases := []struct{ tool, requireAll, want string }{
		{tool: "/opt/tool", requireAll: "1", want: ""},
		{tool: "", requireAll: "", want: "skip: needs SOME_TOOL: a tool"},
		{tool: "", requireAll: "1", want: "fail: needs SOME_TOOL: a tool"},
	}
	for _, c := range cases {
		t.Setenv("SOME_TOOL", c.tool)
		t.Setenv("CISAVE_REQUIRE_ALL", c.requireAll)
		test := &recorder{TB: t}
		value := Variable(test, "SOME_TOOL", "a tool")
		if value != c.tool || test.ending != c.want {
			t.Errorf("%+v gives %q, and ends with %q", c, value, test.ending)
		}
	}
}

func TestTheReferenceDataIsRequiredOnlyWhereThereIsSome(t *testing.T) {
	t.Setenv("CISAVE_REQUIRE_ALL", "1")
	folder := filepath.Dir(WriteFile(t, "present", ""))
	for _, c := range []struct{ folder, name, want string }{
		{folder: folder, name: "present", want: ""},
		{folder: folder, name: "absent", want: "fail"},
		{folder: filepath.Join(folder, "absent"), name: "present", want: "skip"},
	} {
		test := &recorder{TB: t}
		inReferenceData(test, c.folder, c.name)
		if got, _, _ := strings.Cut(test.ending, ":"); got != c.want {
			t.Errorf("%+v ends with %q", c, test.ending)
		}
	}
}
