package inert

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cisave/cisave/internal/job/pipeline"
)

func checkoutOf(texts map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

// jobOn takes the variable by which a service is known, so that the names here cannot drift from pipeline's.
func jobOn(variable, workflow string) Job {
	values := map[string]string{variable: "true", "GITHUB_WORKFLOW_REF": "o/r/" + workflow + "@refs/heads/main"}
	context := pipeline.Detect(func(name string) string { return values[name] }, fstest.MapFS{})
	return Job{Service: context.Service, Workflow: context.Workflow}
}

// expectRoles takes paths that are separated by white space.
func expectRoles(t *testing.T, job Job, files fs.FS, roles map[Role]string) {
	t.Helper()
	for want, paths := range roles {
		for file := range strings.FieldsSeq(paths) {
			if got := job.RoleOf(files, file); got != want {
				t.Errorf("for %+v, %s is %v, want %v", job, file, got, want)
			}
		}
	}
}

func TestOutsideCI(t *testing.T) {
	expectRoles(t, Job{}, fstest.MapFS{}, map[Role]string{
		Inert: `README.md CHANGES.rst LICENSE LICENSE-MIT docs/guide.txt docs/static/logo.png CITATION.cff .mailmap
			.github/CODEOWNERS .github/CONTRIBUTING.md .github/ISSUE_TEMPLATE/bug.yml .github/dependabot.yml
			.gitlab/issue_templates/bug.md renovate.json .renovaterc .editorconfig .vscode/settings.json
			.readthedocs.yaml .pre-commit-config.yaml codecov.yml .devcontainer/devcontainer.json
			.github/workflows/ci.yml .github/actions/setup/action.yml .gitlab-ci.yml .circleci/config.yml Jenkinsfile
			.travis.yml`,
		Machine: `Dockerfile docker/Dockerfile.test tests/docker-compose.yml compose.yaml flake.nix flake.lock apt.txt
			docs/apt-packages.txt environment.yml environment-dev.yaml .gitattributes .gitmodules .tool-versions`,
		Consumed: `main.py docs/conf.py docs/requirements.txt pyproject.toml Makefile data.json notes.txt config.yml
			src/README.md src/logo.png app/templates/.editorconfig tests/README.md tests/fixtures/.travis.yml
			testdata/.mailmap vendor/x/LICENSE .gitignore .cisave.toml .github/scripts/check.py .ci/run .vscode/x.py
			src/dockerfile_parser.py`,
	})
}

func TestSignsThatABuildUsesProse(t *testing.T) {
	files := checkoutOf(map[string]string{
		"Makefile":         "help.h: USAGE.md\n\txxd -i $< >$@",
		"man/Makefile":     "%.1: %.rst",
		"crate/src/lib.rs": `#![doc = include_str!("../README.md")]`,
		"shop/__init__.py": "",
		"theme.md/file":    "",
	})
	files["link.md"] = &fstest.MapFile{Data: []byte("Makefile"), Mode: fs.ModeSymlink}
	expectRoles(t, Job{}, files, map[Role]string{
		Consumed: "USAGE.md man/pages.rst crate/README.md shop/mail/welcome.md link.md theme.md",
		Inert:    "README.md docs/pages.rst crate/CHANGELOG.md",
	})
}

func TestGitHub(t *testing.T) {
	files := checkoutOf(map[string]string{
		".github/workflows/ci.yml": `
on: {push: {paths-ignore: [README.md, .github/workflows/release.yml]}}
# See also stale.yml.
jobs:
  test: {uses: ./.github/workflows/called.yml}`,
		".github/workflows/called.yml": `
jobs:
  test:
    steps:
      - uses: ./tools/setup
      - uses: devcontainers/ci@v0
      - run: $GITHUB_WORKSPACE/scripts/install.sh && script/bootstrap && pandoc docs/help.md
      - run: pip install -r requirements.txt && pytest tests/test_a.py ./src
  again: {uses: o/r/.github/workflows/ci.yml@main}
  gone: {uses: ./.github/workflows/deleted.yml}`,
		".github/workflows/release.yml": "jobs: {release: {steps: [{run: scripts/release.sh CHANGELOG.md}]}}",
		"tools/setup/action.yml":        "runs: {using: node20, main: index.js}",
		"scripts/install.sh":            `. "$(dirname "$0")/common.sh"`,
		"scripts/common.sh":             "bash more.sh; python tools/fetch.py",
		"script/bootstrap":              "#!/bin/sh",
	})
	expectRoles(t, jobOn("GITHUB_ACTIONS", ".github/workflows/ci.yml"), files, map[Role]string{
		Machine: `.github/workflows/ci.yml .github/workflows/called.yml .github/workflows/deleted.yml
			.github/actions/any/action.yml .github/scripts/any.py .ci/run ci/install.py .circleci/install.sh
			tools/setup/action.yml tools/setup/index.js scripts/install.sh scripts/common.sh scripts/more.sh
			script/bootstrap tools/fetch.py .devcontainer/devcontainer.json`,
		Inert: `.github/workflows/release.yml .github/workflows/stale.yml .github/dependabot.yml .gitlab-ci.yml
			README.md CHANGELOG.md .github/actions/any/README.md tools/setup/README.md`,
		Consumed: "docs/help.md scripts/release.sh requirements.txt tests/test_a.py src/a.py .cisave.toml",
	})
	for _, workflow := range []string{"", ".github/workflows/elsewhere.yml"} {
		expectRoles(t, jobOn("GITHUB_ACTIONS", workflow), files, map[Role]string{
			Machine: ".github/workflows/release.yml .github/workflows/deleted.yml scripts/release.sh",
			Inert:   "README.md .github/dependabot.yml",
		})
	}
}

func TestGitLabIncludes(t *testing.T) {
	files := checkoutOf(map[string]string{
		".gitlab-ci.yml": `
spec: {inputs: {}}
---
include: [/build/base.yml, {local: "jobs/**.yml"}]
test: {rules: [{changes: [README.md]}], script: yamllint **/*.yml}`,
		"build/base.yml":     "not YAML: [ build/nested.yml",
		"jobs/deep/test.yml": "test: {before_script: ./prepare.sh}",
	})
	expectRoles(t, jobOn("GITLAB_CI", ""), files, map[Role]string{
		Machine: `.gitlab-ci.yml .gitlab/ci/any.yml tests/.gitlab-ci.yml build/base.yml build/nested.yml
			jobs/deep/test.yml jobs/deleted.yml prepare.sh`,
		Inert:    "README.md .github/workflows/ci.yml .gitlab/merge_request_templates/default.md",
		Consumed: "config/database.yml",
	})
}

func TestEachServiceOwnsItsPipeline(t *testing.T) {
	pipelines := map[string]string{
		"GITHUB_ACTIONS": ".github/workflows/ci.yml",
		"GITLAB_CI":      ".gitlab-ci.yml",
		"BUILDKITE":      ".buildkite/pipeline.yml",
		"CIRCLECI":       ".circleci/config.yml",
		"JENKINS_URL":    "Jenkinsfile",
		"CI":             ".travis.yml",
	}
	files := fstest.MapFS{}
	for _, file := range pipelines {
		files[file] = &fstest.MapFile{}
	}
	for variable, own := range pipelines {
		roles := map[Role]string{Inert: "README.md", Consumed: "config.yaml"}
		for _, file := range pipelines {
			role := Inert
			if file == own || variable == "CI" {
				role = Machine
			}
			roles[role] += " " + file
		}
		expectRoles(t, jobOn(variable, ""), files, roles)
	}
}

func TestAPipelineThatIsNotFoundMayBeAnywhere(t *testing.T) {
	expectRoles(t, jobOn("GITLAB_CI", ""), fstest.MapFS{}, map[Role]string{
		Machine:  "build/pipeline.yml setup.sh",
		Inert:    "README.md codecov.yml",
		Consumed: "main.py",
	})
}

func TestPatternsAreWellFormed(t *testing.T) {
	all := slices.Concat(machineFiles, packagingFiles, cisaveFiles, proseFiles, settings, ciFolders, pipelineParts,
		otherPipelines)
	for _, known := range services {
		all = slices.Concat(all, known.entries, known.pipelines)
	}
	for _, pattern := range all {
		if !doublestar.ValidatePattern(pattern) {
			t.Errorf("%q is malformed", pattern)
		}
	}
}
