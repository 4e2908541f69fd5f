package pipeline

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	gitHubMergeRef = regexp.MustCompile(`^refs/pull/(\d+)/merge$`)
	workflowPath   = regexp.MustCompile(`\.github/workflows/[^@]+`)
)

func gitHub(v variables, checkout fs.FS) Context {
	// The reference ends in the branch, which is no part of the job's identity.
	workflow := workflowPath.FindString(v("GITHUB_WORKFLOW_REF"))
	c := Context{
		Service: "GitHub Actions", Rerun: number(v("GITHUB_RUN_ATTEMPT")) > 1, Job: workflow + "\x00" + v("GITHUB_JOB"), Step: v("GITHUB_ACTION"),
		Pipeline: v("GITHUB_RUN_ID"), Attempt: v("GITHUB_RUN_ATTEMPT"), HiddenMatrix: mayBeInMatrix(checkout, workflow, v("GITHUB_JOB")),
	}
	ref := v("GITHUB_REF")
	event := v("GITHUB_EVENT_NAME")
	if match := gitHubMergeRef.FindStringSubmatch(ref); match != nil {
		c.PullRequest = int64(number(match[1]))
		c.Branch = v("GITHUB_HEAD_REF")
		c.MergeParent = 2
		c.Merge = v("GITHUB_SHA")
	} else if tag, isTag := strings.CutPrefix(ref, "refs/tags/"); isTag {
		c.Tag = tag
	} else {
		c.Branch = strings.TrimPrefix(ref, "refs/heads/")
	}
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

type gitHubJob struct {
	Uses     string
	Strategy struct{ Matrix yaml.Node }
}

func (j gitHubJob) hasMatrix() bool { return !j.Strategy.Matrix.IsZero() }

// jobsOf returns nil for a file that cannot be read.
func jobsOf(checkout fs.FS, file string) map[string]gitHubJob {
	var workflow struct{ Jobs map[string]gitHubJob }
	content, err := fs.ReadFile(checkout, file)
	if err != nil || yaml.Unmarshal(content, &workflow) != nil {
		return nil
	}
	return workflow.Jobs
}
