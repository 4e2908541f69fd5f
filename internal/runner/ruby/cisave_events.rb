# Reads what cisave has planned, and reports the results. The plug-ins for RSpec and Minitest share this.
#
# ruby.go describes selection.txt, and the Go package internal/runner/plugin describes the events.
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
  ROOT = SELECTION["setting"]["root"]

  # Tests may fake File or JSON while they run, so these are only collected, and are written at the end.
  @events = []
  @planned_paths = {}

  class << self
    attr_reader :events

    def setting?(name)
      SELECTION["setting"][name] == "true"
    end

    # Takes the plug-in out of the environment, so that the tests and their processes see the user's own.
    def withdraw
      rest = ENV["RUBYOPT"].to_s.split.grep_v(/\A-r#{Regexp.escape(__dir__)}/).join(" ")
      ENV["RUBYOPT"] = rest.empty? ? nil : rest
    end

    # Reports a file that the runner offers, and returns whether it runs.
    def offer(file, tests:, declared:)
      runs = coverage_threshold? || must_run?(file, tests)
      events << { offered: { file: file, tests: tests, filtered: tests < declared, runs: runs } }
      runs
    end

    def report_coverage
      events << { measures_coverage: measures_coverage?, coverage_threshold: coverage_threshold? }
    end

    def test_event(file, name, outcome, seconds)
      { test: { file: file, name: name.dup.force_encoding("UTF-8").scrub, attempts: [outcome], seconds: seconds } }
    end

    def write_events
      return if events.empty?

      require "json"
      lines = events.map { |event| "#{JSON.generate(event)}\n" }
      File.write(File.join(__dir__, "results.jsonl"), lines.join, mode: "a")
    rescue StandardError, LoadError
      nil # A fault here must not change the exit code. cisave sees that the results are missing.
    end

    # Returns a path as the selection has it. It follows the links that lead to the repository, and none inside it,
    # since a link to a test is another test.
    def planned_path(path)
      @planned_paths[path] ||= follow_links_to_root(File.expand_path(path, STARTED_IN))
    end

    def in_repository?(path)
      "#{path}/".start_with?("#{ROOT}/")
    end

    private

    def must_run?(file, test_count)
      return true if SELECTION["run"].key?(file)
      return true if setting?("unknown") && !SELECTION["skip"].key?(file)

      # The environment can give a file more tests than it had when it passed.
      test_count > SELECTION["passed_tests"].fetch(file, test_count).to_i
    end

    def follow_links_to_root(path)
      return path if path == File.dirname(path) || in_repository?(path)

      folder = follow_links_to_root(File.dirname(path))
      joined = File.join(folder, File.basename(path))
      return joined if in_repository?(folder) || !File.exist?(joined)

      File.realpath(joined)
    end

    def coverage_threshold?
      return false unless defined?(::SimpleCov) && measures_coverage?

      limits = SIMPLECOV_LIMITS.map { |name| ::SimpleCov.send(name) }
      # Before version 0.18 a limit is a number, even if it is not set, so that any run counts as checking one.
      limits.any? { |limit| !limit.is_a?(Hash) || limit.any? }
    end

    def measures_coverage?
      # The application may have a class named Coverage, which must not even be autoloaded.
      @has_coverage ||= $LOADED_FEATURES.any? { |path| path.end_with?("/coverage.so", "/coverage.bundle") }
      @has_coverage && ::Coverage.running?
    end
  end

  # A process that a test forks runs this hook too.
  main_process = Process.pid
  at_exit { write_events if Process.pid == main_process }
end

require_relative "cisave_tracer" if Cisave.setting?("trace")
