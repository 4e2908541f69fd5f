package reports

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/internal/testenv"
)

func TestLocate(t *testing.T) {
	checkout := checkoutOf(map[string]string{
		"api/tests/test_a.py":                   "",
		"web/tests/test_a.py":                   "",
		"a.test.js":                             "",
		"web/a.test.js":                         "",
		"api/a.test.js":                         "",
		"core/src/test/java/shop/CartTest.java": "",
		"x/spec/same_spec.rb":                   "",
		"y/spec/same_spec.rb":                   "",
		"tool/go.mod":                           "module example.invalid/m\n",
		"tool/p/a_test.go":                      "package p; func TestA(t *T) {}",
		"tool/p/b_test.go":                      "package p; func TestAB(t *T) {}",
	}, "api")
	for _, c := range []struct {
		from       origin
		name, want string
	}{
		{from: origin{class: "tests.test_a.TestCart"}, want: "api/tests/test_a.py"},
		{from: origin{class: "shop.CartTest$Inner"}, want: "core/src/test/java/shop/CartTest.java"},
		{from: origin{file: "/repo/a.test.js"}, want: "a.test.js"},
		{from: origin{file: "./a.test.js"}, want: "api/a.test.js"},
		{from: origin{suite: `D:\a\elsewhere\web\a.test.js`}, want: "web/a.test.js"},
		{from: origin{suite: "example.invalid/m/p"}, name: "TestAB/x", want: "tool/p/b_test.go"},
		{from: origin{file: "spec/same_spec.rb"}, want: ""},
		{from: origin{class: "shop.Gone"}, want: ""},
	} {
		var report Report
		report.add(entry{origin: c.from, name: c.name})
		report.Locate(checkout)
		if got := report.Tests[0].File; got != c.want {
			t.Errorf("%+v is in %q, want %q", c.from, got, c.want)
		}
	}
}

func TestAGoTestAndItsNamesakeInTheExternalPackageAreTwo(t *testing.T) {
	files := map[string]string{"go.mod": "module m", "p/in_test.go": "package p\nfunc TestA() {}"}
	events := goEvents("fail", "fail TestA", "pass TestA")
	repeated := attemptsByID(located(t, &Report{}, files, events))
	if !slices.Equal(repeated, []string{"m/p::TestA [failed passed]"}) {
		t.Errorf("a test that ran twice gives %q", repeated)
	}

	files["p/ex_test.go"] = "package p_test\nfunc TestA() {}"
	report := located(t, &Report{}, files, events)
	if diff := cmp.Diff([]string{"m/p::TestA [failed]", "m/p::TestA #2 [passed]"}, attemptsByID(report)); diff != "" {
		t.Fatal(diff)
	}
	if report.Tests[0].File != "p/in_test.go" || report.Tests[1].File != "p/ex_test.go" {
		t.Errorf("got %+v", report.Tests)
	}
}

func BenchmarkReadAndLocate(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		var files []string
		text := []byte("<testsuite>")
		for i := range count {
			files = append(files, fmt.Sprintf("src/c%d/index.test.js", i))
			for test := range 10 {
				text = fmt.Appendf(text, `<testcase file="/ci/%s" name="t%d"/>`, files[i], test)
			}
		}
		path := filepath.Join(b.TempDir(), "report.xml")
		testenv.Check(b, os.WriteFile(path, append(text, "</testsuite>"...), 0o600))
		b.Run(fmt.Sprint(count, " files of one name"), func(b *testing.B) {
			for b.Loop() {
				var report Report
				testenv.Check(b, report.ReadFile(path))
				report.Locate(Checkout{FS: fstest.MapFS{}, Files: files, Dir: "."})
			}
		})
	}
}
