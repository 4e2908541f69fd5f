# Records the files, the variables, the processes and the servers that are used.
module Cisave
  module Inputs
    # These look for the tests, or go through the code for a report.
    INDEXERS = %r{/(rspec/core/configuration\.rb|rails/test_unit/|rake/|simplecov)}.freeze
    STANDARD_LIBRARY = [RbConfig::CONFIG["rubylibdir"], "<internal:", __dir__].freeze
    # These talk to servers in native code.
    NATIVE_CLIENTS = %r{/(pg_ext|mysql2|trilogy|hiredis\w*|oci8\w*|tiny_tds|grpc_c|curb_core)\.(so|bundle)\z}.freeze

    class << self
      def start
        watch(IO.singleton_class, %i[read binread readlines foreach copy_stream]) { |path| note_file("content", path) }
        watch(File, %i[initialize]) { |path| note_file("content", path) }
        watch(File.singleton_class, %i[exist? file? directory? executable?]) { |path| note_file("existence", path) }
        watch(Dir, %i[initialize]) { |path| note_file("listing", path) }
        watch(Dir.singleton_class, %i[open entries children each_child foreach]) { |path| note_file("listing", path) }
        watch(Dir.singleton_class, %i[glob []]) { |*arguments| note_glob(arguments) }
        watch(ENV.singleton_class, %i[[] fetch key? has_key? include?]) { |name| note_variable(name) }
        watch(ENV.singleton_class, %i[to_h to_hash each each_pair keys select]) { note_variable("*") }
        [Kernel, Kernel.singleton_class].each { |owner| watch(owner, %i[system spawn ` fork]) { note_process } }
        watch(Process.singleton_class, %i[spawn fork]) { note_process }
        watch(IO.singleton_class, %i[popen]) { note_process }
        watch_sockets if defined?(::TCPSocket)
      end

      def watch_sockets
        return if @watches_sockets

        @watches_sockets = true
        watch(::TCPSocket, %i[initialize]) { |host, port| note_connection(host, port) }
        watch(::UNIXSocket, %i[initialize]) { note_process } if defined?(::UNIXSocket)
        watch(::Socket, %i[connect __connect_nonblock]) do |target|
          address = ::Addrinfo === target ? target : ::Addrinfo.new(target)
          address.ip? ? note_connection(address.ip_address, address.ip_port) : note_process
        end
      end

      def note_libraries
        Tracer.use(Tracer::SESSION, ["client", 0, $LOADED_FEATURES.grep(NATIVE_CLIENTS).first.to_s])
        # Bundler reads the versions from a file of the project's. Without it, the newest installed ones are used.
        return if !defined?(::Gem) || ENV.key?("BUNDLE_GEMFILE")

        ::Gem::Specification.dirs.each { |folder| Tracer.use(Tracer::SESSION, ["listing", 0, folder]) }
      end

      # Calls an observer, whose own use of files is no input, and whose faults must not fail the tests.
      def observe(observer, arguments)
        return if Thread.current[:cisave_observes]

        begin
          Thread.current[:cisave_observes] = true
          observer.call(*arguments)
        rescue StandardError
          nil # The method that was called reports what is wrong with its arguments.
        ensure
          Thread.current[:cisave_observes] = nil
        end
      end

      private

      # Replaces some methods. A module that was prepended would send Minitest's stubs of them into a loop.
      def watch(owner, names, &observer)
        verbose = $VERBOSE
        $VERBOSE = nil
        names.each do |name|
          is_private = owner.private_method_defined?(name)
          original = owner.instance_method(name)
          owner.define_method(name) do |*arguments, &block|
            Inputs.observe(observer, arguments)
            original.bind_call(self, *arguments, &block)
          end
          owner.send(:ruby2_keywords, name)
          owner.send(:private, name) if is_private
        end
      ensure
        $VERBOSE = verbose
      end

      # Yields the nearest frame outside Ruby's own library, and all the frames.
      def with_caller
        frames = caller_locations
        nearest = frames.find { |frame| !frame.path.start_with?(*STANDARD_LIBRARY) }
        yield nearest, frames if nearest && !INDEXERS.match?(nearest.path)
      end

      # The method that has asked may keep the answer, so the log says which that was.
      def charge_through(frame, entry, frames)
        Tracer.charge(entry + [frame.lineno, frame.path], frames)
      end

      def note_file(kind, path)
        file = File.expand_path(path)
        return unless Tracer.project?(file) || (kind == "existence" && Tracer.testing?)

        with_caller do |nearest, frames|
          if Tracer.project?(nearest.path)
            charge_through(nearest, [kind, 0, file], frames)
          elsif Tracer.project?(file)
            # A library may keep what it has read for all later tests.
            Tracer.use(Tracer::SESSION, [Tracer.testing? && kind == "content" ? "kept" : kind, 0, file])
          end
        end
      end

      def note_glob(arguments)
        base = arguments.grep(Hash).first&.fetch(:base, nil) || "."
        patterns = arguments.flatten.reject { |argument| Hash === argument || Integer === argument }
        patterns.each { |pattern| note_file("glob", File.expand_path(pattern, base)) }
      end

      def note_variable(name)
        with_caller do |nearest, frames|
          if Tracer.project?(nearest.path)
            charge_through(nearest, ["variable", 0, name], frames)
          elsif name != "*"
            Tracer.use(Tracer::SESSION, ["setting", 0, name])
          end
        end
      end

      # Before the tests, the runner and the gems start processes for themselves.
      def note_process
        with_caller do |nearest, frames|
          Tracer.leave(frames) if Tracer.testing? || Tracer.project?(nearest.path)
        end
      end

      def note_connection(host, port)
        Tracer.charge(["connection", port.to_i, host.to_s]) if Tracer.testing?
      end
    end
  end
end
