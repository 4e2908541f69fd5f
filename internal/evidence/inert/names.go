package inert

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// patterns are globs for whole paths. All but those of prose are in lower case.
type patterns []string

// globs takes patterns that are separated by white space.
func globs(text string) patterns { return strings.Fields(text) }

func (p patterns) match(file string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, file) })
}

var (
	// machineFiles describe an image, a system's packages, or how git fills a checkout.
	machineFiles = globs(`
		**/{dockerfile,containerfile} **/{dockerfile,containerfile}[-_.]* **/*.{dockerfile,containerfile}
		**/.dockerignore **/{docker-,podman-,}compose*.{yml,yaml} **/docker-bake.{hcl,json} **/vagrantfile
		**/*.nix **/{flake,devenv,devbox,pixi,mise}.lock **/devbox.json
		**/{aptfile,brewfile,apt.txt,bindep.txt,packages.txt,apt-packages} **/apt[-_]*.{txt,list} **/*[-_.]apt.txt
		**/{system,deb,debian,ubuntu}[-_]{packages,deps,requirements}*.txt
		**/{environment,conda}*.{yml,yaml} **/*[-_.]{environment,conda}.{yml,yaml} **/.condarc **/pixi.toml
		**/.tool-versions **/{.,}mise.toml **/.gitattributes .gitmodules .lfsconfig`)

	// packagingFiles tell hatch, Poetry, npm and Cargo what to leave out of a package that an earlier step installs.
	packagingFiles = globs(`**/.gitignore **/.hgignore`)

	// cisaveFiles are no pipeline, although source.KindOf counts them as CI's.
	cisaveFiles = globs(`**/.cisave.toml .cisave/**`)

	// proseFiles are those that source.KindOf does not know.
	proseFiles = globs(`**/{LICENSE,LICENCE,COPYING}[-.]{APACHE,MIT,BSD,GPL,LGPL,LESSER,CC}* LICENSES/*.txt UNLICENSE`)
	// mavenProse is what Maven makes a project's site and its release notes from.
	mavenProse = globs(`**/src/{changes,site}/**/*.{xml,vm,apt}`)

	// settings are read by an editor, or by a service that is not the job.
	settings = globs(`
		**/.editorconfig **/.{vscode,zed}/*.json **/.idea/**/*.{xml,iml} *.{code-workspace,sublime-project}
		.dir-locals.el .devcontainer.json .devcontainer/**/devcontainer.json .gitpod.yml .cursorrules
		{.github/,.gitlab/,}{.,}renovate{rc,}{.json,.json5,} .dependabot/config.yml {.github/,}{.,}mergify.yml
		{.github/,}{.,}codecov.{yml,yaml} .coveralls.yml .codeclimate.yml .deepsource.toml .coderabbit.yaml
		{.,}readthedocs.{yml,yaml} .pre-commit-config.{yml,yaml} .git-blame-ignore-revs citation.{cff,bib}
		.zenodo.json .asf.yaml .gitreview
		.github/{dependabot,stale,labeler,labels,lock,release,release-drafter,settings,config,zizmor}.{yml,yaml}
		.github/{discussion_template,codeql}/*.{yml,yaml}`)

	// ciFolders are those that source.KindOf does not know.
	ciFolders = globs(`ci/** .jenkins/** .woodpecker/** .semaphore/** .gitea/** .forgejo/**`)

	// pipelineParts are the kinds of file that a pipeline runs or includes when it names them. Code in other folders
	// is left out, since a pipeline also names the tests that it runs.
	pipelineParts = globs(`**/*.{yml,yaml,sh,bash,ps1,bat,cmd,groovy} **/jenkinsfile*
		{script,scripts,tools,hack}/**/*.{py,js,mjs,cjs,ts,rb,pl,sql}`)
)

const gitHub = "GitHub Actions"

// service says where a CI service's files are.
type service struct {
	// entries are where it looks for a pipeline by default. Unlike the other patterns, they have their real case.
	entries patterns
	// pipelines are the definitions that only this service reads.
	pipelines patterns
}

// services holds the services that pipeline.Detect knows, by their names.
var services = map[string]service{
	gitHub: {
		entries:   globs(`.github/workflows/*.{yml,yaml}`),
		pipelines: globs(`.github/workflows/*.{yml,yaml} .github/**/action.{yml,yaml}`),
	},
	"GitLab CI": {
		entries:   globs(`.gitlab-ci.yml`),
		pipelines: globs(`**/*.gitlab-ci*.{yml,yaml} .gitlab/**/*.{yml,yaml} .gitlab-ci*/**/*.{yml,yaml}`),
	},
	"Buildkite": {
		entries:   globs(`.buildkite/*.{yml,yaml} .buildkite/hooks/* buildkite.{yml,yaml}`),
		pipelines: globs(`{.,}buildkite/**/*.{yml,yaml} **/buildkite.{yml,yaml}`),
	},
	"CircleCI": {
		entries:   globs(`.circleci/*.{yml,yaml}`),
		pipelines: globs(`.circleci/**/*.{yml,yaml} circle.yml`),
	},
	"Jenkins": {
		entries:   globs(`Jenkinsfile*`),
		pipelines: globs(`**/jenkinsfile **/jenkinsfile[-_.]* **/*.jenkinsfile`),
	},
}

// otherPipelines are those of the services that pipeline.Detect does not know.
var otherPipelines = globs(`
	.travis.yml {.,}appveyor.{yml,yaml} azure-pipelines*.{yml,yaml} .azure-pipelines/**/*.{yml,yaml} .drone.yml
	bitbucket-pipelines.yml .cirrus.yml cloudbuild.{yml,yaml} .woodpecker.{yml,yaml}
	.{woodpecker,semaphore}/*.{yml,yaml} .{gitea,forgejo}/workflows/*.{yml,yaml}`)

// isPipeline takes a path in lower case.
func isPipeline(file string) bool {
	for _, known := range services {
		if known.pipelines.match(file) {
			return true
		}
	}
	return otherPipelines.match(file)
}

// mayOwn reports whether a path in lower case may define the job, even if the job's pipeline does not name it.
func (j Job) mayOwn(file string) bool {
	own, isKnown := services[j.Service]
	switch {
	case j.Service == "":
		return false
	case !isKnown:
		return isPipeline(file)
	case j.Service == gitHub && j.Workflow != "" && own.entries.match(file):
		// A workflow runs as part of another only if that one names it.
		return false
	}
	return own.pipelines.match(file)
}
