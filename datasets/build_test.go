package datasets

import (
	"slices"
	"testing"
	"time"
)

func TestLine(t *testing.T) {
	for _, test := range []struct {
		build         Build
		want          string
		isPullRequest bool
	}{
		{build: Build{Branch: "main"}, want: "main"},
		{build: Build{Branch: "main", PullRequest: 12}, want: "pull request 12", isPullRequest: true},
		{
			build:         Build{Branch: "fix", PullRequest: UnnumberedPullRequest},
			want:          "pull request of fix",
			isPullRequest: true,
		},
	} {
		got := test.build.Line()
		if got != test.want || IsPullRequestLine(got) != test.isPullRequest {
			t.Errorf("%+v is on the line %q, want %q", test.build, got, test.want)
		}
	}
}

func TestFailedTestsStaySortedAndDistinct(t *testing.T) {
	var build Build
	build.AddFailedTests("c", "", "a")
	build.AddFailedTests("b", "c")
	if want := []string{"a", "b", "c"}; !slices.Equal(build.FailedTests, want) {
		t.Errorf("got %q, want %q", build.FailedTests, want)
	}
}

func TestTimeOrderedIDKeepsSixDigitsOfTheTieBreak(t *testing.T) {
	if got := TimeOrderedID(time.Unix(1_700_000_000, 0), 98_765_432); got != 1_700_000_000_765_432 {
		t.Errorf("got %d", got)
	}
}
