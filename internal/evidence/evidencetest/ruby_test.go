package evidencetest

// In the scenarios for Ruby, a file whose name ends in _test.rb has tests, for whichever runner is at work.
// The line "check CONDITION" stands for one that is named after its file.

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/cisave/cisave/internal/testenv"
)

// rubyStage takes the form of a test, and the command.
func rubyStage(test string, read func(string) map[string]outcome, command ...string) stage {
	expand := func(name, content string) string {
		name = strings.TrimSuffix(path.Base(name), "_test.rb")
		return checkLine.ReplaceAllString(content, fmt.Sprintf(test, name))
	}
	open := func(t *testing.T, project files, args []string) sandbox {
		if testing.Short() {
			t.Skip("starts Ruby")
		}
		testenv.Program(t, command[0])
		s := newSandbox(t, project, slices.Concat(command, args)...)
		s.readOutcomes = read
		return s
	}
	place := func(name string) string {
		if strings.HasSuffix(name, "_test.rb") {
			return "test/" + path.Base(name)
		}
		return name
	}
	bystander := files{"spared_999_test.rb": "check true\n"}
	return stage{open: open, expand: expand, place: place, bystander: bystander, bystanderID: otherBystanderID}
}

var (
	rspecStage = rubyStage(`RSpec.describe("a file") { it("checks %s") { raise "wrong" unless ($1) } }`,
		outcomesIn(`^  checks `, `FAILED`), "rspec", "-I.", "--format=documentation", "--pattern=**/*_test.rb", ".")
	minitestOutcomes = outcomesIn(`= \.\n`, `= [EF]\n`)
	minitestStage    = rubyStage(
		"require 'minitest/autorun'\nclass Test%[1]s < Minitest::Test; def test_it; assert(($1)); end; end",
		minitestOutcomes,
		"ruby", "-I.", "-e", `Dir["test/*_test.rb"].each { |file| require file }`, "--", "--verbose")
)

func TestRSpec(t *testing.T)    { checkTogether(t, rspecStage, readScenarios(t, "ruby/names")) }
func TestMinitest(t *testing.T) { checkTogether(t, minitestStage, readScenarios(t, "ruby/names")) }

func TestRubyEditsThatNeedTheirOwnRepository(t *testing.T) {
	checkEachAlone(t, rspecStage, readScenarios(t, "ruby/alone"))
}

// railsApplication has two models, a controller and its templates, which are all loaded on first use.
const railsApplication = `
-- bin/rails --
APP_PATH = File.expand_path("../config/application", __dir__)
require "pathname"
require "rails/commands"
-- config.ru --
-- config/application.rb --
require "rails"
%w[active_record action_controller action_view rails/test_unit].each { |part| require "#{part}/railtie" }
module Shop
  class Application < Rails::Application
    config.load_defaults 6.1
    config.eager_load = false
    config.cache_classes = true
    config.secret_key_base = "a"
    config.hosts.clear
    config.logger = Logger.new(nil)
  end
end
-- config/database.yml --
test: {adapter: sqlite3, database: ":memory:"}
-- config/routes.rb --
Rails.application.routes.draw { get "/:action", controller: "pages" }
-- app/models/cart.rb --
class Cart < ActiveRecord::Base
  has_many :items
  def label = "cart"
end
-- app/models/item.rb --
class Item < ActiveRecord::Base
  validates :size, numericality: { less_than: 5 }
end
-- app/models/tax.rb --
class Tax
  RATE = 1
end
-- app/controllers/pages_controller.rb --
class PagesController < ActionController::Base
end
-- app/views/pages/tax.html.erb --
<%= Tax::RATE %>
-- app/views/pages/home.html.erb --
home
-- test/test_helper.rb --
ENV["RAILS_ENV"] = "test"
require_relative "../config/application"
Rails.application.initialize!
require "rails/test_help"
ActiveRecord::Base.connection.create_table(:carts)
ActiveRecord::Base.connection.create_table(:items) { |table| table.integer :cart_id, :size }
`

func TestARailsApplication(t *testing.T) {
	t.Parallel()
	const test = "require 'test_helper'\nclass Test%s < ActionDispatch::IntegrationTest\n" +
		"test('it') { assert(($1)) }\nend"
	on := rubyStage(test, minitestOutcomes, "ruby", "bin/rails", "test", "--verbose")
	application := files{
		"test/holds_1_test.rb": "check Cart.new.label == 'cart'\n",
		"test/holds_2_test.rb": "check Cart.create!.then { |cart| cart.items.create!(size: 4) }\n",
		"test/holds_3_test.rb": "check get('/tax') && response.body.strip == '1'\n",
		"test/holds_4_test.rb": "check get('/tax') && response.body.strip == '1'\n",
		"test/holds_5_test.rb": "check get('/home') && response.body.strip == 'home'\n",
	}
	for _, file := range txtar.Parse([]byte(railsApplication)).Files {
		application[file.Name] = string(file.Data)
	}
	project := on.open(t, on.expanded(application), nil)
	project.Write(files{".git/info/exclude": "tmp\nlog\ndb\n"})
	project.pass()

	for i, c := range []struct{ file, old, now, want string }{
		{"app/models/cart.rb", `"cart"`, `"basket"`, "holds_1!"},
		{"app/models/item.rb", "5", "3", "holds_2!"},
		{"app/models/tax.rb", "1", "2", "holds_3! holds_4!"},
		{"app/views/pages/tax.html.erb", "%>", "%>.", "holds_3! holds_4!"},
	} {
		project.branch(fmt.Sprint("topic", i), files{c.file: strings.Replace(application[c.file], c.old, c.now, 1)})
		project.expect(project.run("--history", project.copyOfStore()), c.want)
	}
}
