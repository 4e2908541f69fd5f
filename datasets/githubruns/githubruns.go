// Package githubruns imports GitHub Actions runs, as `gh run list --json` and the REST API's pages give them.
package githubruns

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/table"
)

// savedRun has the names of both sources. encoding/json matches gh's whatever their case.
type savedRun struct {
	ID, DatabaseID         int64
	Name, WorkflowName     string
	Event, Conclusion, URL string
	HeadSHA, HeadBranch    string
	CreatedAt, StartedAt   time.Time
	UpdatedAt              time.Time
	Attempt                int
	RESTHeadSHA            string    `json:"head_sha"`
	RESTHeadBranch         string    `json:"head_branch"`
	RESTCreatedAt          time.Time `json:"created_at"`
	RESTStartedAt          time.Time `json:"run_started_at"`
	RESTUpdatedAt          time.Time `json:"updated_at"`
	RESTAttempt            int       `json:"run_attempt"`
	RESTURL                string    `json:"html_url"`
	Repository             repository
	HeadRepository         repository    `json:"head_repository"`
	PullRequests           []pullRequest `json:"pull_requests"`
}

type repository struct {
	ID       int64
	FullName string `json:"full_name"`
}

type pullRequest struct {
	Number int64
	Base   struct{ Repo repository }
}

// run is one attempt at one workflow.
type run struct {
	project, workflow, event, conclusion string
	attempt                              int
	build                                datasets.Build
}

// Summary accounts for every run that was read.
type Summary struct {
	Runs int `json:"runs"`
	// Repeats counts runs that were read twice, and later attempts at them.
	Repeats        int `json:"repeats"`
	OtherWorkflows int `json:"other_workflows"`
	// OtherEvents counts runs that no change started, such as scheduled ones.
	OtherEvents int `json:"other_events"`
	// NoVerdict counts runs that were cancelled, skipped or unfinished.
	NoVerdict int `json:"no_verdict"`
	// Merged counts runs that joined another workflow's build of the same commit.
	Merged int `json:"merged"`
	Builds int `json:"builds"`
	Failed int `json:"failed"`
	// Retried counts kept runs of which only a later attempt was saved. The first may have failed.
	Retried   int      `json:"retried"`
	Workflows []string `json:"workflows"`
}

// Importer gathers runs from any number of files.
type Importer struct {
	// Project, unless empty, names the project of every run. Workflows, unless empty, lists those to keep.
	Project   string
	Workflows []string

	runs    map[int64]run
	summary Summary
}

// Read takes a list of runs, a page of the REST API, or any number of either, one after another or in a list.
func (im *Importer) Read(path string) error {
	const maxBytes = 2 << 30
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxBytes {
		return fmt.Errorf("%s is over 2 GiB; split it", path)
	}
	decoder := json.NewDecoder(bufio.NewReader(table.Decode(file)))
	for values := 0; ; values++ {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) && values > 0 {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s is not JSON, or is cut short (%w); save the runs with `gh run list --json` or `gh api`", path, err)
		}
		if err := im.add(value, 0); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
}

func (im *Importer) add(value json.RawMessage, depth int) error {
	var page struct {
		Runs    []json.RawMessage `json:"workflow_runs"`
		Message string
		savedRun
	}
	var err error
	if value[0] == '[' {
		err = json.Unmarshal(value, &page.Runs)
	} else {
		err = json.Unmarshal(value, &page)
	}
	switch {
	case err != nil || depth > 3:
		return fmt.Errorf("these are not workflow runs: %w", cmp.Or(err, errors.New("the lists are nested too deep")))
	case page.Message != "":
		return fmt.Errorf("this is an error from GitHub, not a list of runs: %.100q", page.Message)
	case page.Runs == nil:
		return im.addRun(page.savedRun)
	}
	for _, item := range page.Runs {
		if err := im.add(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

var runURL = regexp.MustCompile(`([^/]+/[^/]+)/actions/runs/`)

func firstTime(times ...time.Time) time.Time {
	if i := slices.IndexFunc(times, func(t time.Time) bool { return t.Unix() > 0 }); i >= 0 {
		return times[i].UTC()
	}
	return time.Time{}
}

func (im *Importer) addRun(s savedRun) error {
	im.summary.Runs++
	id := cmp.Or(s.DatabaseID, s.ID)
	created := firstTime(s.CreatedAt, s.RESTCreatedAt, s.StartedAt)
	r := run{
		project: cmp.Or(im.Project, s.Repository.FullName), workflow: cmp.Or(s.WorkflowName, s.Name), event: s.Event,
		conclusion: strings.ToLower(s.Conclusion), attempt: max(s.Attempt, s.RESTAttempt, 1),
		build: datasets.Build{Commit: cmp.Or(s.HeadSHA, s.RESTHeadSHA), Branch: cmp.Or(s.HeadBranch, s.RESTHeadBranch), StartedAt: created, Seconds: math.NaN()},
	}
	if match := runURL.FindStringSubmatch(cmp.Or(s.RESTURL, s.URL)); match != nil {
		r.project = cmp.Or(r.project, match[1])
	}
	if id <= 0 || created.IsZero() || r.build.Commit == "" || r.event == "" {
		return fmt.Errorf("run %d lacks a field; save them with `gh run list --json attempt,conclusion,createdAt,databaseId,event,headBranch,headSha,startedAt,updatedAt,url,workflowName`", im.summary.Runs)
	}
	if r.project == "" {
		return errors.New("the runs do not name their repository; pass --project")
	}
	r.build.ID, r.build.Failed = datasets.TimeOrderedID(created, uint64(id)), r.conclusion == "failure" || r.conclusion == "timed_out"
	started := firstTime(s.StartedAt, s.RESTStartedAt, created)
	ended := firstTime(s.UpdatedAt, s.RESTUpdatedAt)
	if took := ended.Sub(started); took > 0 && took < 24*time.Hour {
		r.build.Seconds = took.Seconds()
	}
	if r.event == "pull_request" {
		r.build.PullRequest = datasets.UnnumberedPullRequest
		// The list also holds pull requests from this branch to forks, and is empty for those from forks or merged.
		if i := slices.IndexFunc(s.PullRequests, func(p pullRequest) bool { return cmp.Or(p.Base.Repo.ID, s.Repository.ID) == s.Repository.ID }); i >= 0 {
			r.build.PullRequest = s.PullRequests[i].Number
		} else if fork := s.HeadRepository.FullName; fork != "" && fork != s.Repository.FullName {
			r.build.Branch = fork + ":" + r.build.Branch
		}
	}
	im.keepFirstVerdict(id, r)
	return nil
}

func (r run) hasVerdict() bool { return r.build.Failed || r.conclusion == "success" }

// keepFirstVerdict keeps a retry from hiding a failure.
func (im *Importer) keepFirstVerdict(id int64, r run) {
	if im.runs == nil {
		im.runs = map[int64]run{}
	}
	earlier, seen := im.runs[id]
	if seen {
		im.summary.Repeats++
	}
	if !earlier.hasVerdict() || (r.hasVerdict() && r.attempt < earlier.attempt) {
		im.runs[id] = r
	}
}

// Projects merges the workflows of one commit, event and line into a build, which failed if any of them did.
func (im *Importer) Projects() ([]*datasets.Project, Summary) {
	summary := im.summary
	merger := datasets.Merger{}
	workflows := map[string]bool{}
	for _, r := range slices.SortedFunc(maps.Values(im.runs), func(a, b run) int { return cmp.Compare(a.build.ID, b.build.ID) }) {
		switch {
		case len(im.Workflows) > 0 && !slices.Contains(im.Workflows, r.workflow):
			summary.OtherWorkflows++
		case !slices.Contains([]string{"push", "pull_request", "merge_group"}, r.event):
			summary.OtherEvents++
		case !r.hasVerdict():
			summary.NoVerdict++
		default:
			workflows[r.workflow] = true
			if r.attempt > 1 {
				summary.Retried++
			}
			if merger.Add(r.project, r.workflow, r.build) {
				summary.Merged++
			}
		}
	}
	projects := merger.Projects()
	summary.Builds, summary.Failed = datasets.CountBuilds(projects)
	summary.Workflows = slices.Sorted(maps.Keys(workflows))
	return projects, summary
}
