# Records what each test file uses, in a log for each process. recording.go describes the log.
#
# Each method, and each block outside a method, has a TracePoint of its own. That turns itself off when it fires, and is
# turned on again for the next test file, so code runs at its usual speed nearly all the time.
module Cisave
  module Tracer
    SESSION = ["session", 0, ""].freeze
    # The labels of the code that runs as a file is loaded, outside any block.
    LOADING = /\A(<(top|main|class:|module:)|singleton class)/.freeze
    # A method that is called more often than this while files load counts as used by all tests.
    CALLS_WHILE_LOADING = 500
    NAME_OF = Module.instance_method(:name)
    CLASS_OF = Kernel.instance_method(:class)

    # This maps each scope to a hash whose keys are what it has used.
    @uses = Hash.new { |uses, scope| uses[scope] = {} }
    @counts = Hash.new(0)
    # This holds the scopes of the test files that are at work, and the number of threads that are in a test.
    @running = []
    @busy_threads = 0
    @last_file = nil
    @left_at = nil
    @fired = []
    # Whether the tests at work have loaded any of the project's code.
    @has_loaded = false
    @projects_files = {}
    # This holds an entry of the log for each place where one of the project's classes or modules is opened.
    @openings = {}.compare_by_identity
    @of_libraries = {}.compare_by_identity
    @watched_constructors = {}
    @made = {}.compare_by_identity

    class << self
      def start
        TracePoint.new(:script_compiled) { |event| note_script(event) }.enable
        TracePoint.new(:class) { |event| note_class(event.self, event.path) }.enable
        # Ruby's own option -r loads files before this one.
        $LOADED_FEATURES.each { |path| use(SESSION, ["content", 0, path]) if project?(path) }
        at_exit { write_log }
      end

      # Charges what follows to a test file. Of those that run side by side, each is charged for all.
      def start_tests(file)
        unless testing?
          @running = []
          @has_loaded = false
        end
        @busy_threads += 1
        @running |= [["tests", 0, file]]
        rearm if file != @last_file
        @last_file = file
      end

      def count_test
        @counts[@last_file] += 1
      end

      def end_tests
        @busy_threads -= 1
        use(SESSION, ["period", 0, @left_at, now]) if @left_at
        @left_at = nil unless testing?
      end

      # Notes that another process may be at work from now until the tests end.
      def leave(frames)
        @left_at ||= now
        charge(["outside", 0, ""], frames)
      end

      def testing?
        @busy_threads > 0
      end

      def project?(path)
        @projects_files.fetch(path) do
          file = Cisave.planned_path(path)
          is_gem = file.match?(%r{/(ruby/[\d.]+|bundler)/(gems|extensions|specifications)/})
          is_named = !path.start_with?("(", "<", "-e")
          @projects_files[path] = is_named && Cisave.in_repository?(file) && !is_gem && !file.start_with?(__dir__)
        end
      end

      # Notes a use for the tests that are at work, and for each statement that is being loaded.
      # Returns whether there is such a statement.
      def charge(entry, frames = nil)
        charge_all([entry], frames)
      end

      def charge_all(entries, frames = nil)
        # Reading the stack costs more than all else here, and a test has a statement on it only if it loads code.
        frames ||= testing? && !@has_loaded ? [] : caller_locations
        statements = frames.select { |frame| LOADING.match?(frame.label) && project?(frame.path) }
        # A script that starts the tests, or that ends in a block which does, is at work all the time.
        statements.reject! { |frame| frame.label == "<main>" } if testing?
        scopes = statements.map { |frame| ["statement", frame.lineno, frame.path] }
        scopes.concat(@running) if testing?
        scopes << SESSION if scopes.empty?
        scopes.product(entries) { |scope, entry| use(scope, entry) }
        statements.any?
      end

      def use(scope, entry)
        @uses[scope][entry] = true
      end

      private

      def now
        Process.clock_gettime(Process::CLOCK_REALTIME)
      end

      def rearm
        @made.clear
        while (fired = @fired.pop)
          fired.first.enable(target: fired.last)
        end
      end

      def note_script(event)
        code = event.instruction_sequence
        return unless project?(code.path)

        @has_loaded = true
        if event.eval_script
          arm_all_in(code) if File.file?(code.path)
          use(SESSION, ["compiled", 0, code.path])
        else
          (testing? ? @running : [SESSION]).each { |scope| use(scope, ["load", 0, code.path]) }
          arm_all_in(code)
          # What this file calls as it loads has to be seen, even if the test has called it already.
          rearm
        end
      end

      def arm_all_in(code)
        code.each_child { |child| LOADING.match?(child.label) ? arm_all_in(child) : arm(child) }
      end

      def arm(code)
        entry = ["method", code.first_lineno, code.path]
        calls = 0
        point = TracePoint.new(:call, :b_call) do
          is_loading = charge(entry)
          next if is_loading && (calls += 1) < CALLS_WHILE_LOADING

          use(SESSION, entry) if is_loading
          point.disable
          @fired << [point, code]
        end
        point.enable(target: code)
      rescue ArgumentError
        nil # A clause such as `rescue` has code of its own, in which there may be nothing to trace.
      end

      def note_class(opened, path)
        Inputs.watch_sockets if path.end_with?("/socket.rb")
        return @of_libraries[opened] = true unless project?(path)

        @has_loaded = true
        name = NAME_OF.bind_call(opened).to_s
        (@openings[opened] ||= []) << ["class", 0, "#{name.split('::').last} #{path}"]
        # A library may call whatever is added to one of its own classes.
        use(SESSION, ["content", 0, path]) if @of_libraries[opened] || native?(name)
        watch_constructor(opened) if Class === opened
      end

      def native?(name)
        place = Object.const_source_location(name)
        place == [] || place&.first.to_s.end_with?(".so", ".bundle", "ruby")
      rescue NameError
        false # A class without a name, or inside such a one, is the project's own.
      end

      # A library may make and use an object, such as a model of Rails, without entering any of the project's methods.
      def watch_constructor(subclass)
        # Active Record does not call initialize for what it reads from the database.
        name = subclass.private_method_defined?(:init_internals) ? :init_internals : :initialize
        constructor = subclass.instance_method(name)
        path, = constructor.source_location
        return if path.nil? || project?(path) || @watched_constructors[constructor.source_location]

        @watched_constructors[constructor.source_location] = true
        TracePoint.new(:call) { |event| note_object(CLASS_OF.bind_call(event.self)) }.enable(target: constructor)
      end

      def note_object(its_class)
        return if @made[its_class]

        @made[its_class] = testing?
        entries = its_class.ancestors.flat_map { |ancestor| @openings.fetch(ancestor, []) }
        charge_all(entries) if entries.any?
      end

      def write_log
        return unless @last_file

        Inputs.note_libraries
        @counts.each { |file, count| use(["tests", 0, file], ["count", count, ""]) }
        lines = [["ruby", 0, RUBY_VERSION]] + @uses.to_a.flat_map { |scope, entries| [scope, *entries.keys] }
        text = lines.map { |fields| "#{fields.map { |field| field.to_s.b }.join("\t").tr("\n", ' ')}\n" }.join
        draft = File.join(__dir__, "log-#{Process.pid}")
        File.binwrite(draft, text)
        File.rename(draft, "#{draft}.txt")
      rescue StandardError
        nil # A fault here must not change the exit code. The tests have no trace, and so they run.
      end
    end
  end
end

require_relative "cisave_inputs"
Cisave::Tracer.start
Cisave::Inputs.start
