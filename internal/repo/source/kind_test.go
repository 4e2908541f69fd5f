package source

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/datasets"
)

func TestKindOf(t *testing.T) {
	for kind, files := range map[datasets.FileKind]string{
		datasets.Doc: `README.md docs/guide.rst docs/notes.txt LICENSE CHANGELOG.txt lib/README.md
			docs/src/page.md History.rdoc`,
		datasets.Media: "logo.png docs/img/flow.svg",
		datasets.Meta:  ".gitignore .mailmap .github/CODEOWNERS .github/ISSUE_TEMPLATE/bug.yml",
		datasets.CIFile: `.github/workflows/ci.yml .travis.yml Jenkinsfile .gitlab-ci.yml .cisave.toml
			.circleci/config.yml .github/workflows/pull_request_template.yml`,
		datasets.BuildFile: `requirements.txt docs/requirements.txt requirements/dev.txt CMakeLists.txt pom.xml
			a/build.gradle Gemfile.lock go.sum package.json setup.py vendor/x/README.md jest.config.js
			Makefile Dockerfile .gitmodules`,
		datasets.Test: `a/b_test.go src/test/java/FooTest.java core/src/it/java/FooIT.java spec/a_spec.rb
			test/test_a.rb features/a.feature tests/test_a.py a/b.test.ts a/b.spec.jsx`,
		datasets.Source: `a/b.go src/main/java/TestRunner.java src/main/java/org/gradle/A.java spec/spec_helper.rb
			lib/a_spec.rb lib/build.rb tests/conftest.py docs/conf.py a.rs run.sh`,
		datasets.Other: `config.yml notes.txt testdata/a.md spec/fixtures/README.md src/test/resources/a.png
			app/assets/a.png prompts/system.md test/fixtures/.gitignore readme.sh.in history.json
			bin/changelog src/main/resources/news.txt`,
	} {
		for file := range strings.FieldsSeq(files) {
			if got := KindOf(file, nil); got != kind {
				t.Errorf("%s is %s, want %s", file, got, kind)
			}
		}
	}
}

func TestTestCasesRevealATestWithAnyName(t *testing.T) {
	facts := scan("Checks.java", "class Checks { @Test void a() {} }")
	if got := KindOf("src/test/java/Checks.java", facts); got != datasets.Test {
		t.Errorf("a class with test methods is %s", got)
	}
}
