package cache

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

type record struct {
	Name    string
	Numbers []int
}

// pretendToBe makes the rest of the test run as another executable.
func pretendToBe(t *testing.T, program string) {
	original := Program
	Program = func() (string, error) { return program, nil }
	t.Cleanup(func() { Program = original })
}

func has(store Store, name string) bool {
	_, found := Load[int](store, name)
	return found
}

func TestValuesComeBackByName(t *testing.T) {
	dir := Dir(t.TempDir())
	awkwardName := strings.Repeat("../long name/", 100)
	testenv.Check(t, dir.Put(awkwardName, record{Name: "first"}))
	testenv.Check(t, dir.Put(awkwardName, record{Name: "second", Numbers: []int{1, 2}}))
	testenv.Check(t, dir.Put("other", record{Name: "other"}))

	got, found := Load[record](dir, awkwardName)
	if !found || got.Name != "second" || !slices.Equal(got.Numbers, []int{1, 2}) {
		t.Errorf("got %+v, %t", got, found)
	}
	if dir.Count() != 2 {
		t.Errorf("the folder counts %d values, want 2", dir.Count())
	}
	if has(dir, "missing") {
		t.Error("a value was found that was never stored")
	}
	if has(dir, "other") {
		t.Error("a record was read as a number")
	}
}

func TestDamageNeverGivesAWrongValue(t *testing.T) {
	dir := Dir(t.TempDir())
	want := record{Name: "a name", Numbers: []int{1, 2, 3}}
	testenv.Check(t, dir.Put("name", want))
	intact := testenv.Must(os.ReadFile(dir.path("name")))(t)
	isFound := func(content []byte) bool {
		t.Helper()
		testenv.Check(t, os.WriteFile(dir.path("name"), content, 0o600))
		got, found := Load[record](dir, "name")
		if !found && (got.Name != "" || got.Numbers != nil) {
			t.Errorf("a miss leaves %+v", got)
		}
		return found
	}

	if !isFound(intact) {
		t.Fatal("the intact file is not read")
	}
	for i := range intact {
		if isFound(intact[:i]) {
			t.Errorf("the file is read though it is cut after %d bytes", i)
		}
		flipped := slices.Clone(intact)
		flipped[i] ^= 0x10
		if isFound(flipped) {
			t.Errorf("the file is read though byte %d is changed", i)
		}
	}
}

func TestAnotherExecutablesValueIsAMiss(t *testing.T) {
	dir := Dir(t.TempDir())
	testenv.Check(t, dir.Put("name", 1))
	pretendToBe(t, "another executable")
	if has(dir, "name") {
		t.Error("the value was found")
	}
}

func TestTheZeroDirKeepsNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	var dir Dir
	testenv.Check(t, dir.Put("name", 1))
	written := testenv.Must(os.ReadDir("."))(t)
	if has(dir, "name") || dir.Count() != 0 || len(written) != 0 {
		t.Errorf("a value was kept; the working folder holds %v", written)
	}
}

func TestLoadOrComputeKeepsOnlyASuccess(t *testing.T) {
	dir := Dir(t.TempDir())
	failure := errors.New("failure")
	_, err := LoadOrCompute(dir, "name", func() (int, error) { return 1, failure })
	if !errors.Is(err, failure) || has(dir, "name") {
		t.Fatalf("got the error %v, and %d values", err, dir.Count())
	}

	for _, computed := range []int{2, 3} {
		got := testenv.Must(LoadOrCompute(dir, "name", func() (int, error) { return computed, nil }))(t)
		if got != 2 {
			t.Errorf("got %d, want the first result, 2", got)
		}
	}
}
