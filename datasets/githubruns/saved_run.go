package githubruns

import (
	"cmp"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/cisave/cisave/datasets"
)

// neededFields lists the fields to ask of `gh run list`.
const neededFields = "attempt,conclusion,createdAt,databaseId,event,headBranch,headSha," +
	"startedAt,updatedAt,url,workflowName"

// savedRun is a run in the JSON of either source, so about half of its fields are empty. A field without a tag matches
// its key whatever the letter case.
type savedRun struct {
	// Both sources have these.
	Name       string
	Event      string
	Conclusion string
	URL        string

	// These come from `gh run list`.
	DatabaseID   int64
	WorkflowName string
	HeadSHA      string
	HeadBranch   string
	CreatedAt    time.Time
	StartedAt    time.Time
	UpdatedAt    time.Time
	Attempt      int

	// These come from the REST API.
	ID             int64
	RESTHeadSHA    string    `json:"head_sha"`
	RESTHeadBranch string    `json:"head_branch"`
	RESTCreatedAt  time.Time `json:"created_at"`
	RESTStartedAt  time.Time `json:"run_started_at"`
	RESTUpdatedAt  time.Time `json:"updated_at"`
	RESTAttempt    int       `json:"run_attempt"`
	RESTURL        string    `json:"html_url"`
	Repository     repository
	HeadRepository repository    `json:"head_repository"`
	PullRequests   []pullRequest `json:"pull_requests"`
}

type repository struct {
	ID       int64
	FullName string `json:"full_name"`
}

type pullRequest struct {
	Number int64
	Base   struct{ Repo repository }
}

// toRun takes each fact from whichever source has it. A fact that neither has is left zero.
func (s savedRun) toRun() run {
	id := cmp.Or(s.DatabaseID, s.ID)
	created := firstKnownTime(s.CreatedAt, s.RESTCreatedAt, s.StartedAt)
	conclusion := strings.ToLower(s.Conclusion)

	build := datasets.Build{
		ID:        datasets.TimeOrderedID(created, uint64(id)),
		Commit:    cmp.Or(s.HeadSHA, s.RESTHeadSHA),
		Branch:    cmp.Or(s.HeadBranch, s.RESTHeadBranch),
		StartedAt: created,
		Failed:    conclusion == "failure" || conclusion == "timed_out",
		Seconds:   s.seconds(created),
	}
	if s.Event == pullRequestEvent {
		s.describePullRequest(&build)
	}
	return run{
		id:         id,
		project:    s.repositoryName(),
		workflow:   cmp.Or(s.WorkflowName, s.Name),
		event:      s.Event,
		attempt:    max(s.Attempt, s.RESTAttempt, 1),
		hasVerdict: build.Failed || conclusion == "success",
		build:      build,
	}
}

// repositoryInURL captures owner/name from the address of a run.
var repositoryInURL = regexp.MustCompile(`([^/]+/[^/]+)/actions/runs/`)

// repositoryName returns owner/name, or "" if the run does not say.
func (s savedRun) repositoryName() string {
	if s.Repository.FullName != "" {
		return s.Repository.FullName
	}
	if groups := repositoryInURL.FindStringSubmatch(cmp.Or(s.RESTURL, s.URL)); groups != nil {
		return groups[1]
	}
	return ""
}

// seconds returns the time from the run's start to its last update, or NaN if that is no credible duration.
func (s savedRun) seconds(created time.Time) float64 {
	const maxDuration = 24 * time.Hour

	started := firstKnownTime(s.StartedAt, s.RESTStartedAt, created)
	ended := firstKnownTime(s.UpdatedAt, s.RESTUpdatedAt)
	duration := ended.Sub(started)
	if duration <= 0 || duration >= maxDuration {
		return math.NaN()
	}
	return duration.Seconds()
}

// describePullRequest gives a build the number of its pull request. Without a number the branch has to stand for the
// pull request, so a fork's branch gets the fork's name in front.
func (s savedRun) describePullRequest(build *datasets.Build) {
	// The list also holds pull requests from this branch into forks. It is empty for a pull request that comes from a
	// fork, or has been merged.
	for _, listed := range s.PullRequests {
		target := listed.Base.Repo.ID
		if target == 0 || target == s.Repository.ID {
			build.PullRequest = listed.Number
			return
		}
	}

	build.PullRequest = datasets.UnnumberedPullRequest
	fork := s.HeadRepository.FullName
	if fork != "" && fork != s.Repository.FullName {
		build.Branch = fork + ":" + build.Branch
	}
}

// firstKnownTime returns, in UTC, the first of the times that is after the start of 1970, or else the zero time.
func firstKnownTime(times ...time.Time) time.Time {
	for _, t := range times {
		if t.Unix() > 0 {
			return t.UTC()
		}
	}
	return time.Time{}
}
