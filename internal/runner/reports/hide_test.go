package reports

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestValuesAreCutOutOfNames(t *testing.T) {
	files := map[string]string{
		"test_a.py": `@parametrize("user", ["ann", "bob line"]) def test_login(user): pass`,
		"a.test.js": "test.each(users)('logs in as %s', () => {})",
		"a_spec.rb": "it name do end",
	}
	variables := []string{"A=opensesame", "B=db://u:pw4db1@host/x", "C=open-the-door"}
	for _, c := range []struct{ file, name, want string }{
		{"test_a.py", "test_login[ann]", "test_login[ann]"},
		{"test_a.py", "test_login[bob line-7]", "test_login[bob line-7]"},
		{"test_a.py", "TestBase::test_inherited", "TestBase::test_inherited"},
		{"test_a.py", "test_login[hunter]", "test_login[…"},
		{"test_a.py", "test_login[ann line-pw]", "test_login[…"},
		{"test_a.py", "test_login[4821]", "test_login[…"},
		{"test_a.py", "test_login[12-34-56]", "test_login[…"},
		{"test_a.py", "test_made_from_opensesame", "…"},
		{"a.test.js", "logs in as users", "logs in as users"},
		{"a.test.js", "logs in as hunter and more", "logs in as …"},
		{"a_spec.rb", "hunter", "…"},
		{"test_a.py", "test_login_0_hunter_two", "test_login_0_…"},
		{"test_a.py", "test_login_0_ann", "test_login_0_ann"},
		{"test_a.py", "test_made_from_open_the_door", "…"},
		{"unknown.js", "logs in as users", "logs in as users"},
		{"unknown.js", "logs in as hunter", "logs in as …"},
		{"unknown.py", "test_adds", "test_adds"},
		{"unknown.py", "adds(hunter)", "adds(…"},
		{"unknown.py", "test_pw4db1", "…"},
		{"unknown.py", "test_ghp_a1B2c3D4e5F6g7H8i9", "…"},
	} {
		report := &Report{}
		report.Add(c.file, c.name, 0, Passed)
		located(t, report, files).HideValues(variables)
		if got := report.Tests[0].ID; got != c.file+"::"+c.want {
			t.Errorf("%q becomes %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTestsWithHiddenValuesStayApartInAnyOrder(t *testing.T) {
	for _, events := range []string{
		goEvents("fail", "pass TestA/first", "fail TestA/second"),
		goEvents("fail", "fail TestA/second", "pass TestA/first"),
	} {
		files := map[string]string{"go.mod": "module m", "p/a_test.go": "package p\nfunc TestA() {}"}
		report := located(t, &Report{}, files, events)
		report.HideValues(nil)
		want := []string{"m/p::TestA/… #2 [failed]", "m/p::TestA/… [passed]"}
		if diff := cmp.Diff(want, slices.Sorted(slices.Values(attemptsByID(report)))); diff != "" {
			t.Error(diff)
		}
	}
}
