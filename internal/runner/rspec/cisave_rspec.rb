# Leaves out spec files as cisave has planned, and tells it the results. rspec.go and plugin.go describe the files.
module Cisave
  STARTED_IN = Dir.pwd

  # Tests may fake File or JSON while they run, so nothing is written until the end.
  @events = []
  @examples = []

  # This maps each kind of record to a hash of its paths and values.
  SELECTION = Hash.new { |kinds, kind| kinds[kind] = {} }
  File.binread(File.join(__dir__, "selection.txt")).split("\0").each_slice(3) do |record|
    kind, path, value = record.map { |text| text.force_encoding("UTF-8") }
    SELECTION[kind][path] = value
  end

  class << self
    def on?(setting)
      SELECTION["setting"][setting] == "true"
    end

    def file_of(metadata)
      @files ||= {}
      path = metadata[:rerun_file_path] || metadata[:file_path]
      @files[path] ||= planned_path(File.expand_path(path, STARTED_IN))
    end

    # Follows the links that lead to the repository, and none inside it: a link to a spec is another spec.
    def planned_path(path)
      return path if path == File.dirname(path)

      folder = planned_path(File.dirname(path))
      joined = File.join(folder, File.basename(path))
      return joined if "#{folder}/".start_with?("#{SELECTION["setting"]["root"]}/") || !File.exist?(joined)

      File.realpath(joined)
    end

    def coverage_threshold?
      return false unless defined?(::SimpleCov) && measures_coverage?

      limits = %i[minimum_coverage minimum_coverage_by_file maximum_coverage_drop].map { |name| ::SimpleCov.send(name) }
      # Before version 0.18 a limit is a number, even if it is not set, so that any run counts as checking one.
      limits.any? { |limit| !limit.is_a?(Hash) || limit.any? }
    end

    def measures_coverage?
      # The application may have a class of this name, which must not even be autoloaded.
      $LOADED_FEATURES.any? { |path| path.match?(%r{/coverage\.(so|bundle)\z}) } && ::Coverage.running?
    end

    def select(groups)
      config = RSpec.configuration
      ranks = SELECTION["run"].transform_values(&:to_i)
      threshold = coverage_threshold?
      running = groups.group_by { |group| file_of(group.metadata) }.select do |file, own|
        offer(file, own, threshold || ranks.key?(file) || (on?("unknown") && !SELECTION["skip"].key?(file)))
      end
      @events << {
        measures_coverage: measures_coverage?,
        coverage_threshold: threshold,
        incomplete: config.only_failures? || config.dry_run? || config.inclusion_filter.rules.key?(:focus),
      }
      config.reporter.register_listener(self, :example_finished, :stop)

      kept = groups.select { |group| running.key?(file_of(group.metadata)) }
      config.fail_if_no_examples = false if kept.size < groups.size && config.respond_to?(:fail_if_no_examples=)
      return kept if !on?("reorder") || config.seed_used?

      kept.sort_by.with_index { |group, index| [ranks.fetch(file_of(group.metadata), ranks.size), index] }
    end

    # Returns whether the file runs. The environment can give it more examples than it had when it passed.
    def offer(file, groups, planned)
      nested = groups.flat_map(&:descendants)
      count = nested.sum { |group| group.filtered_examples.size }
      filtered = count < nested.sum { |group| group.examples.size }
      runs = planned || count > SELECTION["passed_tests"].fetch(file, count).to_i
      @events << { offered: { file: file, tests: count, filtered: filtered, runs: runs } }
      runs
    end

    def example_finished(notification)
      @examples << notification.example
    end

    def stop(_notification)
      @events << { finished: true }
    end

    def write
      require "json"
      # Examples of one name are told apart by their order, so it must not be the random one in which they ran.
      tests = @examples.sort_by(&:id).map do |example|
        result = example.execution_result
        outcome = result.status == :pending ? "skipped" : result.status.to_s
        name = example.full_description.dup.force_encoding("UTF-8").scrub
        { test: { file: file_of(example.metadata), name: name, attempts: [outcome], seconds: result.run_time } }
      end
      lines = (@events + tests).map { |event| "#{JSON.generate(event)}\n" }
      File.write(File.join(__dir__, "results.jsonl"), lines.join, mode: "a")
    rescue StandardError, LoadError
      nil # A fault here must not change the exit code. cisave sees that the results are missing.
    end
  end

  # Filters would not do: with run_all_when_everything_filtered, they can undo the user's own.
  module Selecting
    def ordered_example_groups
      Cisave.select(super)
    end
  end

  main = Process.pid
  at_exit { write if Process.pid == main }
end

RSpec::Core::World.prepend(Cisave::Selecting)
