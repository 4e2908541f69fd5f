# Hands a test runner in Ruby over to cisave. Ruby loads this into each process of a wrapper.
# Only Linux tells the options that Ruby itself was given.
if File.exist?("/proc/self/cmdline")
  arguments = File.binread("/proc/self/cmdline").delete_suffix("\0").split("\0", -1).drop(1)
  script = File.basename($PROGRAM_NAME)
  starts_runner = %w[rspec minitest].include?(script) || (script == "rails" && ARGV.first.to_s.match?(/\At(est|\z)/))
  # Bundler runs such a program in its own process.
  starts_runner ||= script == "bundle" && ARGV.first == "exec" && ARGV[1].to_s.match?(/(rspec|rails|minitest)\z/)
  is_tool = %w[bundle rake rails rubocop].include?(script)
  if starts_runner || (!is_tool && arguments.any?(/_test\.rb|rake_test_loader|minitest/))
    exec(*File.read(File.join(__dir__, "inner.txt")).split("\0"), RbConfig.ruby, *arguments)
  end
end
