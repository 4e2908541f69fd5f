# Divides files of Ruby into definitions. The Go package internal/evidence/trace describes the result.
#
# It reads each file's path and content from stdin, each ending in a NUL, and prints JSON.
# Ruby's names are global, so a class or a constant counts as defined at the top, wherever it stands.
BUILT_IN = Object.constants.freeze

require "digest/sha1"
require "json"

Node = RubyVM::AbstractSyntaxTree::Node

# What one piece of code names, and what it may change.
class Reading
  LOCALS = %i[LVAR DVAR LASGN DASGN DASGN_CURR].freeze
  MUTATORS = /\A(<<|\[\]=|push|unshift|store|merge!|update|concat|add|delete|clear|\w+=)\z/.freeze
  # These get at a constant by a name that is worked out.
  LOOKUPS = %w[const_get constants constantize safe_constantize].freeze

  attr_reader :names

  def initialize(node)
    @nodes = []
    @parts = []
    @names = []
    read(node)
  end

  def digest(*more)
    Digest::SHA1.base64digest([@parts, more].inspect)[0, 12]
  end

  def mentions
    # Code that is made from a text may use any word in that.
    words = @names.grep(/eval\z/).empty? ? texts.grep(/\A[\w:]+[?!=]?\z/) : texts
    all = @names + words.flat_map { |text| text.scan(/[[:alpha:]_]\w*[?!]?/) }
    # A method that is named by signs is reached through its class.
    names = all.uniq.grep(/\A[@$]*[[:word:]]+[?!=]?\z/)
    names << "*" if (names & LOOKUPS).any?
    names.map { |name| ".#{name}" }
  end

  # Returns the names of the methods and constants that it may define.
  def bindings
    @nodes.flat_map do |node|
      is_named = %i[DEFN DEFS CDECL].include?(node.type)
      next node.children.first.children.last.to_s if %i[CLASS MODULE].include?(node.type)

      is_named ? node.children.grep(Symbol).map(&:to_s) : []
    end.uniq
  end

  # Returns the variables in which it may leave something for a later test.
  # An object's own count only if it is a class, or if they are filled on first use.
  def lasting_writes(is_of_class)
    writes = @nodes.filter_map do |node|
      target = changed_by(node)
      next unless Node === target

      is_own = %i[IVAR IASGN].include?(target.type)
      lasts = is_own ? is_of_class || node.type == :OP_ASGN_OR || node.type == :OP_ASGN1 : global?(target)
      target.children.grep(Symbol).first if lasts
    end
    writes.uniq.flat_map { |name| [".#{name}", ".#{name.to_s.delete('@')}"] }.uniq
  end

  private

  def global?(node)
    %i[CVAR CVASGN GVAR GASGN CONST COLON2].include?(node.type)
  end

  def changed_by(node)
    case node.type
    when :IASGN, :CVASGN, :GASGN then node
    when :OP_ASGN_OR, :OP_ASGN1, :OP_ASGN2, :ATTRASGN then node.children.first
    when :CALL, :OPCALL then node.children.first if MUTATORS.match?(node.children[1])
    end
  end

  def texts
    @parts.grep(String).map(&:scrub)
  end

  def read(value)
    case value
    when Node then read_node(value)
    when Array then value.each { |element| read(element) }
    else @parts << value
    end
    @parts << nil
  end

  def read_node(node)
    @nodes << node
    @parts << node.type
    children = node.children
    @names.concat(children.grep(Symbol).map(&:to_s)) unless LOCALS.include?(node.type) || node.type == :ARGS
    children.each { |child| read(child) }
  end
end

# One file while it is being divided.
class SourceFile
  TEST_FILE = %r{_(spec|test)\.rb\z|(\A|/)test_[^/]*\z}.freeze
  # In a test file these concern only its own tests, and those that use what it shares.
  TEST_STATEMENTS = %i[describe context shared_examples shared_examples_for shared_context feature require
                       require_relative].freeze
  VISIBILITIES = %i[private protected public module_function].freeze
  CLASS_HOOKS = %i[inherited included extended prepended].freeze
  ON_PROCESS = { effect: "process", writes: ["process.state"] }.freeze

  # Where a statement stands. The name is empty outside any class or module.
  Place = Struct.new(:name, :keeps_for_all, :visibility)

  def initialize(path, text)
    @is_test = TEST_FILE.match?(path) && !path.end_with?("test_helper.rb")
    @lines = text.lines
    @definitions = []
    @counts = Hash.new(0)
    read_body(RubyVM::AbstractSyntaxTree.parse(text), Place.new("", false, nil))
    directives = text.b.scan(/^#.*(?:frozen.string.literal|coding)\s*:.*|^__END__\r?\n(?m:.*)/)
    add("statement", "directives", nil, digest: Reading.new(directives).digest, effect: "loaders")
    @source = { module: path, is_global: true, searches: text.b.include?("LoadError"), definitions: @definitions }
  end

  attr_reader :source

  private

  def add(kind, name, node, **fields)
    repeat = (@counts[[kind, name]] += 1) - 1
    place = node ? { line: node.first_lineno, end_line: node.last_lineno } : {}
    @definitions << { kind: kind, name: name, repeat: repeat, **place, **fields }
  end

  def read_body(node, place)
    return unless Node === node

    case node.type
    when :SCOPE then read_body(node.children.last, place)
    when :BLOCK, :BEGIN then node.children.each { |child| read_body(child, place) }
    when :CLASS, :MODULE then add_class(node, place)
    when :SCLASS then add_singleton_class(node, place)
    when :DEFN, :DEFS then add_method(node, place)
    when :CDECL then add_constant(node, place)
    else add_statement(node, place)
    end
  end

  # A syntax tree leaves out a few details, so the code's own lines count too.
  def text_of(node)
    lines = @lines[(node.first_lineno - 1)...node.last_lineno].map { |line| line.b.strip }
    lines.reject { |line| line.empty? || line.start_with?("#") }
  end

  def add_class(node, place)
    *heading, body = node.children
    name = heading.first.children.last.to_s
    reading = Reading.new(heading)
    # Each place that opens the class mentions its name, and so follows a change in any other.
    mentions = Reading.new(heading.drop(1)).mentions + [".#{name}"]
    fields = { digest: reading.digest(node.type, place.name), mentions: mentions, binds: [name] }
    is_built_in = place.name.empty? && !heading[1] && BUILT_IN.include?(name.to_sym)
    add("class", name, node, **fields, end_line: node.first_lineno, **(is_built_in ? ON_PROCESS : {}))
    read_body(body, Place.new(name, node.type == :MODULE, nil))
  end

  def add_singleton_class(node, place)
    return add_statement(node, place) unless node.children.first.type == :SELF

    read_body(node.children.last, Place.new(place.name, true, :singleton))
  end

  def add_method(node, place, wrapper = nil)
    *heading, body = node.children
    name = heading.last
    full_name = [place.name, name].reject(&:empty?).join(".")
    reading = Reading.new(body)
    writes = name == :initialize ? [] : reading.lasting_writes(place.keeps_for_all || node.type == :DEFS)
    outline = Reading.new(heading).digest(place.visibility, place.keeps_for_all, wrapper)
    add("declaration", full_name, nil, class: place.name, digest: outline, binds: [name], line: node.first_lineno)
    # A constructor is called through its class's name.
    add("function", name == :initialize ? "#{place.name}.new" : full_name, node,
        class: place.name, digest: reading.digest(text_of(node)), mentions: reading.mentions,
        writes: writes, state: writes.empty? ? "" : "global",
        is_constructor: CLASS_HOOKS.include?(name), makes_classes: CLASS_HOOKS.include?(name))
  end

  def add_constant(node, place)
    name = node.children.grep(Symbol).last.to_s
    reading = Reading.new(node.children.last)
    add("variable", name, node, digest: reading.digest(text_of(node), place.name), binds: [name],
                                mentions: reading.mentions, writes: reading.lasting_writes(true))
  end

  def add_statement(node, place)
    call = node.type == :ITER ? node.children.first : node
    callee = call.children.grep(Symbol).first
    argument = call.children[1].children.first if node.type == :FCALL && Node === call.children[1]
    return add_method(argument, place, callee) if Node === argument && %i[DEFN DEFS].include?(argument.type)

    place.visibility = [place.visibility, callee] if node.type == :VCALL && VISIBILITIES.include?(callee)
    reading = Reading.new(node)
    digest = reading.digest(text_of(node))
    add("statement", "#{place.name}.#{digest}", node,
        class: place.name, digest: digest, mentions: reading.mentions, **reach_of(call, callee, reading, place))
  end

  # Says who can notice a statement, other than the users of the class that it stands in.
  def reach_of(call, callee, reading, place)
    return { effect: "loaders" } if @is_test && TEST_STATEMENTS.include?(callee)
    return ON_PROCESS if place.name.empty? || callee.to_s.start_with?("require")

    receiver = call.children.first if %i[CALL ATTRASGN OPCALL].include?(call.type)
    { binds: reading.bindings, writes: Reading.new(receiver).mentions.grep(/\A\.[A-Z$]/) }
  end
end

$VERBOSE = nil
sources = {}
$stdin.binmode.read.split("\0", -1).each_slice(2) do |path, content|
  next unless content

  path.force_encoding("UTF-8")
  sources[path] = JSON.generate(SourceFile.new(path, content.force_encoding("UTF-8")).source)
rescue SyntaxError, StandardError, SystemStackError
  next # A change to a file that cannot be parsed counts as one to all of it.
end
puts "{#{sources.map { |path, source| "#{JSON.generate(path)}:#{source}" }.join(',')}}"
