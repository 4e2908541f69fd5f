# Leaves out spec files as cisave has planned, and reports the results. Start reading at Cisave.select.
#
# It reads selection.txt, which rspec.go describes, and appends events to results.jsonl, which the Go package
# internal/runner/plugin describes.
module Cisave
  STARTED_IN = Dir.pwd
  SIMPLECOV_LIMITS = %i[minimum_coverage minimum_coverage_by_file maximum_coverage_drop].freeze

  # This maps each kind of record to a hash of its keys and values.
  SELECTION = Hash.new { |kinds, kind| kinds[kind] = {} }
  fields = File.binread(File.join(__dir__, "selection.txt")).split("\0")
  fields.each_slice(3) do |record|
    kind, key, value = record.map { |text| text.force_encoding("UTF-8") }
    SELECTION[kind][key] = value
  end

  # Tests may fake File or JSON while they run, so these are only collected, and are written at the end.
  @events = []
  @examples = []
  # This caches the results of file_of.
  @files = {}

  class << self
    # Takes the top-level example groups that RSpec would run, and returns those that are to run, in order.
    def select(groups)
      config = RSpec.configuration
      checks_coverage = coverage_threshold?
      files_to_run = choose_files(groups, checks_coverage)
      @events << {
        measures_coverage: measures_coverage?,
        coverage_threshold: checks_coverage,
        incomplete: partial_run?(config),
      }
      config.reporter.register_listener(self, :example_finished, :stop)

      kept = groups.select { |group| files_to_run[file_of(group.metadata)] }
      # RSpec has found examples, so it must not fail if cisave leaves them all out.
      config.fail_if_no_examples = false if kept.size < groups.size && config.respond_to?(:fail_if_no_examples=)

      # A random order is the user's own choice.
      return kept if !setting?("reorder") || config.seed_used?

      in_planned_order(kept)
    end

    # RSpec calls this after each example.
    def example_finished(notification)
      @examples << notification.example
    end

    # RSpec calls this after the last example.
    def stop(_notification)
      @events << { finished: true }
    end

    def write_events
      require "json"
      # Examples of one name are told apart by their order, so it must not be the random one in which they ran.
      results = @examples.sort_by(&:id).map { |example| result_event(example) }
      lines = (@events + results).map { |event| "#{JSON.generate(event)}\n" }
      File.write(File.join(__dir__, "results.jsonl"), lines.join, mode: "a")
    rescue StandardError, LoadError
      nil # A fault here must not change the exit code. cisave sees that the results are missing.
    end

    private

    def setting?(name)
      SELECTION["setting"][name] == "true"
    end

    # Returns a hash that says of each file whether it runs, and reports each file that RSpec offers.
    def choose_files(groups, run_all)
      files_to_run = {}
      groups_by_file = groups.group_by { |group| file_of(group.metadata) }
      groups_by_file.each do |file, own_groups|
        nested = own_groups.flat_map(&:descendants)
        declared = nested.sum { |group| group.examples.size }
        offered = nested.sum { |group| group.filtered_examples.size }
        runs = run_all || must_run?(file, offered)
        @events << { offered: { file: file, tests: offered, filtered: offered < declared, runs: runs } }
        files_to_run[file] = runs
      end
      files_to_run
    end

    def must_run?(file, example_count)
      return true if SELECTION["run"].key?(file)
      return true if setting?("unknown") && !SELECTION["skip"].key?(file)

      # The environment can give a file more examples than it had when it passed.
      example_count > SELECTION["passed_tests"].fetch(file, example_count).to_i
    end

    # Groups of unknown files come last. The index keeps the order of groups that have the same rank.
    def in_planned_order(groups)
      ranks = SELECTION["run"].transform_values(&:to_i)
      groups.sort_by.with_index do |group, index|
        rank = ranks.fetch(file_of(group.metadata), ranks.size)
        [rank, index]
      end
    end

    # Returns whether RSpec's own settings keep the suite from running in full.
    def partial_run?(config)
      config.only_failures? || config.dry_run? || config.inclusion_filter.rules.key?(:focus)
    end

    def result_event(example)
      result = example.execution_result
      outcome = result.status == :pending ? "skipped" : result.status.to_s
      name = example.full_description.dup.force_encoding("UTF-8").scrub
      { test: { file: file_of(example.metadata), name: name, attempts: [outcome], seconds: result.run_time } }
    end

    # Returns the spec file of a group or an example. For a shared example, that is the file which includes it.
    def file_of(metadata)
      path = metadata[:rerun_file_path] || metadata[:file_path]
      @files[path] ||= planned_path(File.expand_path(path, STARTED_IN))
    end

    # Returns a path as the selection has it. It follows the links that lead to the repository, and none inside it,
    # since a link to a spec is another spec.
    def planned_path(path)
      return path if path == File.dirname(path)

      folder = planned_path(File.dirname(path))
      joined = File.join(folder, File.basename(path))
      return joined if in_repository?(folder) || !File.exist?(joined)

      File.realpath(joined)
    end

    def in_repository?(folder)
      root = SELECTION["setting"]["root"]
      "#{folder}/".start_with?("#{root}/")
    end

    def coverage_threshold?
      return false unless defined?(::SimpleCov) && measures_coverage?

      limits = SIMPLECOV_LIMITS.map { |name| ::SimpleCov.send(name) }
      # Before version 0.18 a limit is a number, even if it is not set, so that any run counts as checking one.
      limits.any? { |limit| !limit.is_a?(Hash) || limit.any? }
    end

    def measures_coverage?
      # The application may have a class named Coverage, which must not even be autoloaded.
      library_loaded = $LOADED_FEATURES.any? { |path| path.match?(%r{/coverage\.(so|bundle)\z}) }
      library_loaded && ::Coverage.running?
    end
  end

  # This overrides a method of RSpec's. Filters would not do: with run_all_when_everything_filtered, they can undo the
  # user's own.
  module Selecting
    def ordered_example_groups
      Cisave.select(super)
    end
  end

  # A process that a test forks runs this hook too.
  main_process = Process.pid
  at_exit { write_events if Process.pid == main_process }
end

RSpec::Core::World.prepend(Cisave::Selecting)
