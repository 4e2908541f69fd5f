package tester

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/repo/git"
)

// A source is where a release's files come from. It is zero if the release's commands fetch them.
type source struct {
	repo   *git.Repo
	commit string
}

// findSources fixes each release's commit before anything is built, since a branch may move in the meantime.
func findSources(
	ctx context.Context, graph *planner.Graph, plan []planner.Configuration,
) (map[planner.Release]source, error) {
	sources := map[planner.Release]source{}
	for _, instance := range slices.Concat(plan...) {
		if _, known := sources[instance.Release]; known {
			continue
		}
		c := graph.Components[instance.Component]
		if strings.TrimSpace(c.Build+c.Test) == "" {
			return nil, fmt.Errorf("%s has neither a build nor a test command", c.Name)
		}

		found, err := findSource(ctx, c, instance.Release)
		if err != nil {
			return nil, err
		}
		sources[instance.Release] = found
	}
	return sources, nil
}

func findSource(ctx context.Context, c *planner.Component, release planner.Release) (source, error) {
	if c.Source == "" {
		return source{}, nil
	}
	found, err := openSource(ctx, c.Source, c.RevisionOf(release.Version))
	if err != nil {
		return source{}, fmt.Errorf("the source of %s, which must be a git repository on this machine: %w",
			release, err)
	}
	if found.repo.HasEdits(ctx, found.commit) {
		return source{}, fmt.Errorf("%s has uncommitted changes, which a result for %s would not cover; "+
			"commit or stash them", c.Source, release)
	}
	return found, nil
}

func openSource(ctx context.Context, dir, revision string) (source, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return source{}, err
	}
	commit, err := repo.ResolveCommit(ctx, revision)
	if err != nil {
		return source{}, err
	}
	return source{repo: repo, commit: commit}, nil
}
