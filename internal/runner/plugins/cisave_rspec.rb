# Leaves out and orders spec files as cisave has planned, and tells it the results.
module Cisave
  # Loading json here could activate another version than the bundle's, so it waits until it is needed.
  def self.selection
    require "json"
    @selection ||= JSON.parse(File.read(File.join(__dir__, "selection.json"), encoding: "UTF-8"))
  end

  def self.file_of(metadata)
    path = File.expand_path(metadata[:rerun_file_path] || metadata[:file_path], STARTED_IN)
    File.exist?(path) ? File.realpath(path) : path
  end

  STARTED_IN = Dir.pwd

  # Filters would not do: with run_all_when_everything_filtered, they can undo the user's own.
  module Selecting
    def ordered_example_groups
      selection = Cisave.selection
      ranks = selection["run"].each_with_index.to_h
      skipped = selection["skip"].to_h { |file| [file, true] }
      groups = super
      kept = groups.select do |group|
        file = Cisave.file_of(group.metadata)
        ranks.key?(file) || (selection["unknown"] && !skipped.key?(file))
      end
      config = RSpec.configuration
      config.fail_if_no_examples = false if kept.size < groups.size && config.respond_to?(:fail_if_no_examples=)
      Results.incomplete = config.only_failures? || config.dry_run? || config.inclusion_filter.rules.key?(:focus)
      config.reporter.register_listener(Results, :example_finished)
      return kept if !selection["reorder"] || config.seed_used?

      kept.sort_by.with_index { |group, index| [ranks.fetch(Cisave.file_of(group.metadata), ranks.size), index] }
    end
  end

  module Results
    # Tests may fake File or JSON while they run, so nothing is written until the end.
    @examples = []

    singleton_class.attr_accessor :incomplete

    def self.example_finished(notification)
      @examples << notification.example
    end

    def self.write
      lines = @examples.map do |example|
        result = example.execution_result
        outcome = result.status == :pending ? "skipped" : result.status.to_s
        name = example.full_description.dup.force_encoding("UTF-8").scrub
        JSON.generate("file" => Cisave.file_of(example.metadata), "name" => name, "outcome" => outcome, "seconds" => result.run_time) + "\n"
      end
      lines << %({"incomplete": true}\n) if incomplete
      File.write(File.join(__dir__, "results.jsonl"), lines.join, mode: "a")
    end

    main = Process.pid
    at_exit { write if Process.pid == main }
  end
end

RSpec::Core::World.prepend(Cisave::Selecting)
