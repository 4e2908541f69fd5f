# Leaves out spec files as cisave has planned, and reports the results. Start reading at the method select.
require_relative "cisave_events"

module Cisave
  module RSpecPlugin
    @examples = []

    class << self
      # Takes the top-level example groups that RSpec would run, and returns those that are to run, in order.
      def select(groups)
        config = RSpec.configuration
        files_to_run = choose_files(groups)
        Cisave.report_coverage
        Cisave.events << { incomplete: partial_run?(config) }
        notifications = %i[example_group_started example_group_finished example_finished stop]
        config.reporter.register_listener(self, *notifications)

        kept = groups.select { |group| files_to_run[file_of(group.metadata)] }
        # RSpec has found examples, so it must not fail if cisave leaves them all out.
        config.fail_if_no_examples = false if kept.size < groups.size && config.respond_to?(:fail_if_no_examples=)

        # A random order is the user's own choice.
        return kept if !Cisave.setting?("reorder") || config.seed_used?

        in_planned_order(kept)
      end

      # RSpec calls the next four.

      def example_group_started(notification)
        group = notification.group
        Tracer.start_tests(file_of(group.metadata)) if Cisave.setting?("trace") && group.top_level?
      end

      def example_group_finished(notification)
        Tracer.end_tests if Cisave.setting?("trace") && notification.group.top_level?
      end

      def example_finished(notification)
        @examples << notification.example
        Tracer.count_test if Cisave.setting?("trace")
      end

      def stop(_notification)
        # Examples of one name are told apart by their order, so it must not be the random one in which they ran.
        Cisave.events.concat(@examples.sort_by(&:id).map { |example| result_event(example) })
        Cisave.events << { finished: true }
      end

      private

      # Returns a hash that says of each file whether it runs.
      def choose_files(groups)
        groups.group_by { |group| file_of(group.metadata) }.to_h do |file, own_groups|
          nested = own_groups.flat_map(&:descendants)
          declared = nested.sum { |group| group.examples.size }
          offered = nested.sum { |group| group.filtered_examples.size }
          [file, Cisave.offer(file, tests: offered, declared: declared)]
        end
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
        Cisave.test_event(file_of(example.metadata), example.full_description, outcome, result.run_time)
      end

      # Returns the spec file of a group or an example. For a shared example, that is the file which includes it.
      def file_of(metadata)
        Cisave.planned_path(metadata[:rerun_file_path] || metadata[:file_path])
      end
    end

    # This overrides a method of RSpec's. Filters would not do: with run_all_when_everything_filtered, they can undo
    # the user's own.
    module Selecting
      def ordered_example_groups
        RSpecPlugin.select(super)
      end
    end
  end
end

Cisave.withdraw
RSpec::Core::World.prepend(Cisave::RSpecPlugin::Selecting)
