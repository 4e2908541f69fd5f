package pipeline

import (
	"encoding/json"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	gitHubMergeRef = regexp.MustCompile(`^refs/pull/(\d+)/merge$`)
	workflowPath   = regexp.MustCompile(`\.github/workflows/[^@]+`)
)

func gitHub(env environment, checkout fs.FS) Context {
	// The reference ends in the branch, which is no part of the job's identity.
	workflow := workflowPath.FindString(env("GITHUB_WORKFLOW_REF"))
	c := Context{
		Service:      "GitHub Actions",
		Rerun:        number(env("GITHUB_RUN_ATTEMPT")) > 1,
		Job:          workflow + separator + env("GITHUB_JOB"),
		Step:         env("GITHUB_ACTION"),
		Workflow:     workflow,
		Pipeline:     env("GITHUB_RUN_ID"),
		Attempt:      env("GITHUB_RUN_ATTEMPT"),
		HiddenMatrix: mayBeInMatrix(checkout, workflow, env("GITHUB_JOB")),
	}

	ref := env("GITHUB_REF")
	merge := gitHubMergeRef.FindStringSubmatch(ref)
	tag, isTag := strings.CutPrefix(ref, "refs/tags/")
	switch {
	case merge != nil:
		c.PullRequest = int64(number(merge[1]))
		c.Branch = env("GITHUB_HEAD_REF")
		c.MergeParent = 2
		c.Merge = env("GITHUB_SHA")
	case isTag:
		c.Tag = tag
	default:
		c.Branch = strings.TrimPrefix(ref, "refs/heads/")
	}

	payload := readEventPayload(env("GITHUB_EVENT_PATH"))
	head, base := payload.PullRequest.Head.Repo.ID, payload.PullRequest.Base.Repo.ID
	c.SameRepository = head != 0 && head == base
	c.DefaultBranch = payload.Repository.DefaultBranch

	event := env("GITHUB_EVENT_NAME")
	c.Trigger = triggerOf(event, "push")
	switch event {
	case "merge_group":
		c.Event = "a merge queue"
	case "pull_request_target", "workflow_run":
		// The reference is the default branch's, while the checkout may be anyone's.
		c.Event = "the event " + event
		c.Branch = "the event " + event
	}
	return c
}

// eventPayload is the part of an event that no variable tells.
type eventPayload struct {
	Repository struct {
		DefaultBranch string `json:"default_branch"`
	}
	PullRequest struct {
		Head, Base struct{ Repo struct{ ID int64 } }
	} `json:"pull_request"`
}

// readEventPayload returns zero if the file cannot be read. A pull request then counts as a fork's.
func readEventPayload(file string) eventPayload {
	var payload eventPayload
	content, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(content, &payload) != nil {
		return eventPayload{}
	}
	return payload
}

// mayBeInMatrix reads the workflow, since every job of a matrix has the same variables.
func mayBeInMatrix(checkout fs.FS, workflow, job string) bool {
	if workflow == "" {
		all, _ := fs.Glob(checkout, ".github/workflows/*.y*ml") // The pattern is well formed.
		return slices.ContainsFunc(all, func(file string) bool { return jobsOf(checkout, file)[job].hasMatrix() })
	}
	// A job that is not in the file is in a called workflow, which may be called many times.
	definition, found := jobsOf(checkout, workflow)[job]
	return !found || definition.hasMatrix() || definition.Uses != ""
}

// gitHubJob is a job's definition in a workflow's file.
type gitHubJob struct {
	// Uses names the workflow that the job calls, if it calls one.
	Uses     string
	Strategy struct{ Matrix yaml.Node }
}

func (j gitHubJob) hasMatrix() bool { return !j.Strategy.Matrix.IsZero() }

// jobsOf returns a workflow's jobs by name, or nil if its file cannot be read.
func jobsOf(checkout fs.FS, file string) map[string]gitHubJob {
	content, err := fs.ReadFile(checkout, file)
	if err != nil {
		return nil
	}
	var workflow struct{ Jobs map[string]gitHubJob }
	if err := yaml.Unmarshal(content, &workflow); err != nil {
		return nil
	}
	return workflow.Jobs
}
