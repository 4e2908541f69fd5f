package users

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/hub/api"
)

const (
	// minCommitDigits is the shortest start of a commit's ID that names the commit.
	minCommitDigits = 7
	// shownCommitDigits is how much of a commit's ID a verdict shows.
	shownCommitDigits = 12
)

// Verdict is a user's latest result on some version of a provider.
type Verdict struct {
	api.Result
	// PassedWith, for a failure, is another version of the provider with which the user passed while all
	// else was equal. If there is one, the provider broke the user.
	PassedWith string `json:"passed_with,omitempty"`
}

// Verdicts returns each user's latest results on one version of a provider, in order of project and user.
// The results must all use the provider, and be newest first.
//
// The version may also be a commit, or its first seven digits or more. A version that moves,
// as a branch does, stands for the commit of its newest result.
func Verdicts(results []api.Result, provider, version string) []Verdict {
	onVersion, onOthers := splitByVersion(results, provider, version)
	passedWith := newestPasses(onOthers, provider)

	verdicts := []Verdict{}
	seen := map[string]bool{}
	for _, result := range onVersion {
		key := keyWithoutCommits(result)
		if seen[key] {
			continue
		}
		seen[key] = true
		verdict := Verdict{Result: result}
		if result.Outcome != api.Passed {
			verdict.PassedWith = passedWith[keyWithoutVersionOf(provider, result)]
		}
		verdicts = append(verdicts, verdict)
	}

	slices.SortStableFunc(verdicts, func(a, b Verdict) int {
		byUser := cmp.Compare(a.Description.Subject().Name, b.Description.Subject().Name)
		return cmp.Or(cmp.Compare(a.Project, b.Project), byUser)
	})
	return verdicts
}

// splitByVersion parts the results on the newest commit of a version from the rest. Both keep their order.
func splitByVersion(results []api.Result, provider, version string) (onVersion, onOthers []api.Result) {
	var newestCommit string
	for _, result := range results {
		built := componentOf(result, provider)
		namesCommit := len(version) >= minCommitDigits && strings.HasPrefix(built.Commit, version)
		isNamed := built.Version == version || namesCommit
		if isNamed && len(onVersion) == 0 {
			newestCommit = built.Commit
		}
		if isNamed && built.Commit == newestCommit {
			onVersion = append(onVersion, result)
		} else {
			onOthers = append(onOthers, result)
		}
	}
	return onVersion, onOthers
}

// newestPasses names the provider's version in the newest pass that has each keyWithoutVersionOf.
func newestPasses(results []api.Result, provider string) map[string]string {
	versions := map[string]string{}
	for _, result := range results {
		if result.Outcome != api.Passed {
			continue
		}
		key := keyWithoutVersionOf(provider, result)
		if versions[key] == "" {
			built := componentOf(result, provider)
			shortCommit := built.Commit[:min(len(built.Commit), shownCommitDigits)]
			versions[key] = strings.TrimSpace(built.Version + " " + shortCommit)
		}
	}
	return versions
}

// componentOf panics if the result has no component of the name.
func componentOf(result api.Result, name string) api.Built {
	components := result.Description.Components
	position := slices.IndexFunc(components, func(built api.Built) bool { return built.Name == name })
	return components[position]
}

// keyWithoutCommits is equal for a project's results that differ at most in commits and commands,
// so that a user's newer result takes the place of a failure that it has since mended.
func keyWithoutCommits(result api.Result) string {
	return keyWithout(result, func(built *api.Built) {
		built.Commit = ""
		built.Commands = ""
	})
}

// keyWithoutVersionOf is equal for a project's results that differ at most in the version of one provider.
func keyWithoutVersionOf(provider string, result api.Result) string {
	return keyWithout(result, func(built *api.Built) {
		if built.Name == provider {
			built.Version = ""
			built.Commit = ""
		}
	})
}

// keyWithout identifies a result's project and description, once erase has been applied to a copy of each component.
func keyWithout(result api.Result, erase func(*api.Built)) string {
	description := result.Description
	description.Components = slices.Clone(description.Components)
	for i := range description.Components {
		erase(&description.Components[i])
	}
	return result.Project + description.Fingerprint()
}
