package impact_test

import "testing"

var rubyProject = files{
	"lib/a.rb":       "",
	"lib/b.rb":       "",
	"spec/a_spec.rb": "require 'a'\n",
	"spec/b_spec.rb": "require 'b'\n",
}

func TestRubySelection(t *testing.T) {
	checkSelections(t, rubyProject, []selectionCase{
		{name: "plain import", change: "lib/a.rb", want: onlyA},
		{
			name:   "constant by name",
			with:   files{"lib/b.rb": "Object.const_get(name)"},
			change: "lib/a.rb",
			want:   both,
		},
		{
			name:   "autoloading",
			with:   files{"lib/b.rb": "Zeitwerk::Loader.for_gem.setup"},
			change: "lib/a.rb",
			want:   both,
		},
		{
			name: "Rails, by .rspec",
			with: files{
				".rspec":               "--require rails_helper",
				"spec/rails_helper.rb": "Rails.application.initialize!",
			},
			change: "lib/a.rb",
			want:   both,
		},
		{
			name:   "computed require",
			with:   files{"lib/b.rb": `require "plugins/#{name}"`},
			change: "lib/a.rb",
			want:   both,
		},
		{
			name:   "joined path",
			with:   files{"lib/b.rb": `require File.join(__dir__, "plugins", name)`},
			change: "lib/a.rb",
			want:   both,
		},
		{
			name:   "fixed path",
			with:   files{"lib/b.rb": `require File.expand_path("c", __dir__) unless defined?(x)`},
			change: "lib/a.rb",
			want:   onlyA,
		},
		{
			name:   "shared examples",
			with:   files{"spec/a_spec.rb": "require 'a'\nRSpec.shared_examples 'x' do\nend\n"},
			change: "lib/a.rb",
			want:   both,
		},
	})
}
