# Alters a method's answer. git cadence adds this to a scratch copy of the file.
unless defined?(::CadenceAlter)
  module ::CadenceAlter
    #: (String, untyped, Integer) -> untyped
    def self.call(how, value, depth = 0)
      return nil if how == 'discard'
      return value if depth > 3

      is_first = how == 'wrong'
      inner = ->(item) { call(how, item, depth + 1) }
      # Where nothing else of its type can be made, no answer is better than the right one.
      unaltered = is_first || depth.positive? ? value : nil
      case value
      when nil then depth.zero? ? 'wrong' : nil
      when true, false then !value
      when ::Numeric then is_first ? value + 1 : value * 3 + 100
      when ::Symbol then :"#{value}x"
      when ::String
        shifted = value.dup.replace(value.b.tr('a-zA-Z0-9', 'b-zaB-ZA1-90').force_encoding(value.encoding))
        is_first && shifted != value ? shifted : value + 'x'
      when ::Array then is_first && !value.empty? ? value.dup.map!(&inner) : value + ['wrong']
      when ::Hash then is_first && !value.empty? ? value.dup.transform_values!(&inner) : value.merge('wrong' => 1)
      when ::Time then value + 34_563_661
      when ::Regexp then /wrong/
      when ::Range then value.class.new(inner.call(value.begin), inner.call(value.end), value.exclude_end?)
      when ::Struct then value.dup.tap { |other| value.each_pair { |name, item| other[name] = inner.call(item) } }
      when ::Module, ::Proc, ::IO then unaltered
      when ::Kernel
        return value + 400 if defined?(::Date) && value.is_a?(::Date)
        return unaltered if value.instance_variables.empty?

        value.instance_variables.each_with_object(value.dup) do |name, other|
          other.instance_variable_set(name, inner.call(value.instance_variable_get(name)))
        end
      else unaltered
      end
    rescue ::StandardError
      unaltered
    end
  end
end
