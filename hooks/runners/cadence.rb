# Loaded into every Ruby process of the test command, to log the results of RSpec and minitest. It loads no library,
# since that could fix the version of a gem before Bundler has chosen one.
module CadenceListener
  HOME = __dir__

  class << self
    #: (String, String, Hash[Symbol, untyped]) -> void
    def log(runner, event, fields = {})
      pairs = { runner: runner, event: event }.merge(fields).map { |name, value| "\"#{name}\":#{json(value)}" }
      @log ||= OPEN_FILE.call("#{HOME}/events/ruby-#{Process.pid}", 'a')
      @log.syswrite("{#{pairs.join(',')}}\n")
    end

    #: (untyped) -> String
    def json(value)
      return "[#{value.map { |item| json(item) }.join(',')}]" if value.is_a?(Array)
      return value.nil? ? 'null' : value.to_s unless value.is_a?(String)

      text = value.dup.force_encoding('UTF-8').scrub
      "\"#{text.gsub(/["\\\x00-\x1f]/) { |sign| format('\u%04x', sign.ord) }}\""
    end

    # From here on, a runner that this process starts belongs to a test.
    #: (String) -> void
    def start(runner)
      @started = true
      ENV['CADENCE_RUN'] = 'nested'
      log(runner, 'start')
    end

    #: () -> bool
    def started?
      defined?(@started) ? true : false
    end

    # A test that a gem declares on the project's behalf may be any test, so it always runs.
    #: (String?, Integer?) -> bool
    def wanted?(file, line)
      return true if ONLY.nil? || file.nil? || file.include?('/gems/')

      path = File.expand_path(file)
      ONLY.any? { |first, last, wanted| wanted == path && line.between?(first.to_i, last.to_i) }
    end

    #: (Exception?, bool) -> Hash[Symbol, String?]
    def failure(error, is_assertion)
      return {} unless error
      return { detail: error.message.split.first(60).join(' ') } if is_assertion

      { detail: "#{error.class}: #{error.message}", crash: Array(error.backtrace).join("\n") }
    end
  end

  list = File.join(HOME, 'only', 'ruby')
  ONLY = File.exist?(list) ? File.readlines(list, chomp: true).map { |row| row.split(' ', 3) } : nil
  # Tests replace File with a fake one.
  OPEN_FILE = File.method(:new)

  module RSpecReporter
    #: (*untyped) -> void
    def start(*)
      CadenceListener.start('rspec')
      super
    end

    #: (untyped) -> void
    def example_finished(example)
      result, about = example.execution_result, example.metadata
      error = result.exception
      outcome = result.status == :pending ? 'skipped' : result.status.to_s
      why = CadenceListener.failure(error, error.class.name.to_s.start_with?('RSpec::'))
      path = example.example_group.parent_groups.reverse.map(&:description) << example.description
      place = { file: about[:absolute_file_path], line: about[:line_number], path: path }
      CadenceListener.log('rspec', 'test', { outcome: outcome, detail: result.pending_message }.merge(place, why))
      super
    end

    #: (Exception, String) -> void
    def notify_non_example_exception(error, context)
      CadenceListener.log('rspec', 'broken', detail: "#{error.class}: #{error.message}")
      super
    end
  end

  module RSpecFilter
    #: (Array[untyped]) -> Array[untyped]
    def prune(examples)
      super.select { |example| CadenceListener.wanted?(*example.metadata.values_at(:absolute_file_path, :line_number)) }
    end
  end

  module MinitestReporter
    #: (*untyped) -> void
    def start(*)
      @is_logged = !CadenceListener.started?
      CadenceListener.start('minitest') if @is_logged
      super
    end

    #: (untyped) -> void
    def record(result)
      return super unless @is_logged

      error = result.failure
      crash = error.respond_to?(:error) && error.error != error ? error.error : nil
      outcome = result.skipped? ? 'skipped' : (error ? 'failed' : 'passed')
      file, line = result.source_location
      place = { file: File.expand_path(file), line: line.abs, path: [result.klass.to_s, result.name] }
      CadenceListener.log('minitest', 'test', { outcome: outcome }.merge(place, CadenceListener.failure(crash || error, !crash)))
      super
    end
  end

  module MinitestFilter
    #: (*untyped) -> Array[String]
    def methods_matching(*)
      super.select { |name| CadenceListener.wanted?(*instance_method(name).source_location || [nil, nil]) }
    end
  end

  if ENV['CADENCE_RUN'] == File.basename(HOME)
    name_of = Module.instance_method(:name)
    TracePoint.new(:end) do |point|
      case name_of.bind(point.self).call
      when 'RSpec::Core::Reporter' then point.self.prepend(RSpecReporter)
      when 'RSpec::Core::FilterManager' then point.self.prepend(RSpecFilter)
      when 'Minitest::CompositeReporter' then point.self.prepend(MinitestReporter)
      when 'Minitest::Runnable' then point.self.singleton_class.prepend(MinitestFilter)
      end
    end.enable

    # minitest runs nothing once a file has failed to load.
    at_exit do
      if defined?(::Minitest) && !started? && $! && !$!.is_a?(SystemExit)
        log('minitest', 'broken', detail: "#{$!.class}: #{$!.message}")
      end
    end
  end
end
