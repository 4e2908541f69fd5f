# Leaves out Minitest's test files as cisave has planned, and reports the results. Ruby loads this before the command's
# own code, so it waits for Minitest. Start reading at the end of the file.
require_relative "cisave_events"

module Cisave
  module MinitestPlugin
    # This holds the file in which each class of tests was made.
    @files = {}
    @left_out = {}

    class << self
      attr_reader :files, :left_out

      # Only the first process to load Minitest is the command's. A test may start others.
      def install
        File.open(File.join(__dir__, "taken"), File::CREAT | File::EXCL, &:close)
        Cisave.withdraw
        ::Minitest.singleton_class.prepend(Starting)
        ::Minitest::Test.singleton_class.prepend(Selecting)
        ::Minitest::Test.prepend(Tracing) if Cisave.setting?("trace")
        ::Minitest::CompositeReporter.prepend(Reporting)
      rescue Errno::EEXIST
        nil
      end

      def file_of(test_class)
        files[test_class] ||= Cisave.planned_path(Object.const_source_location(test_class.name).first)
      end

      def choose(arguments)
        counts = Hash.new(0)
        classes = ::Minitest::Runnable.runnables.select { |runnable| runnable < ::Minitest::Test }
        classes.each do |test_class|
          count = test_class.methods_matching(/^test_/).size
          counts[file_of(test_class)] += count if count > 0
        end
        # Minitest fails if a filter matches no test.
        picks_tests = arguments.any?(/\A(-[ni]|--name|--include)|:\d+\z/)
        excludes_tests = arguments.any?(/\A(-e|--exclude)/)
        Cisave.events << { loaded: true, why_whole: picks_tests ? "the command picks Minitest's tests by name" : "" }
        Cisave.report_coverage
        counts.each do |file, count|
          expected = excludes_tests ? 0 : count
          left_out[file] = !picks_tests && !Cisave.offer(file, tests: expected, declared: expected)
        end
        @by_name = classes.group_by(&:name)
      end

      def report(result)
        outcome = result.passed? ? "passed" : "failed"
        outcome = "skipped" if result.skipped?
        # Two classes that `describe` has made may have one name, and then the test's own place has to tell.
        namesakes = @by_name.fetch(result.klass, [])
        file = namesakes.one? ? file_of(namesakes.first) : Cisave.planned_path(result.source_location.first)
        Cisave.events << Cisave.test_event(file, "#{result.klass}##{result.name}", outcome, result.time)
      end
    end

    module Starting
      def run(arguments = [])
        MinitestPlugin.choose(arguments)
        passed = super
        Cisave.events << { finished: true }
        passed
      end
    end

    module Selecting
      def inherited(test_class)
        # A class that `describe` makes belongs to the file that is being loaded.
        loading = caller_locations.find { |frame| frame.label.match?(/\A<(top|main)/) }
        MinitestPlugin.files[test_class] = Cisave.planned_path(loading.absolute_path || loading.path) if loading
        super
      end

      def runnable_methods
        MinitestPlugin.left_out[MinitestPlugin.files[self]] ? [] : super
      end
    end

    module Tracing
      def run(*)
        Tracer.start_tests(MinitestPlugin.file_of(self.class))
        Tracer.count_test
        super
      ensure
        Tracer.end_tests
      end
    end

    module Reporting
      def record(result)
        MinitestPlugin.report(result)
        super
      end
    end
  end
end

if defined?(Minitest::Test)
  Cisave::MinitestPlugin.install
else
  waiting = TracePoint.new(:end) do |event|
    next unless event.path.end_with?("minitest/test.rb") && defined?(Minitest::Test) && event.self == Minitest::Test

    waiting.disable
    Cisave::MinitestPlugin.install
  end
  waiting.enable
end
