<?php
// git cadence puts this expression, on one line, around each answer in a scratch copy of a function.
($cadenceAlter = static function (string $how, $value, int $depth = 0) use (&$cadenceAlter) {
    $isFirst = $how === 'wrong';
    $inner = static fn ($item) => $cadenceAlter($how, $item, $depth + 1);
    if ($depth > 3 || $value === null) return $value;
    if (\is_bool($value)) return !$value;
    if (\is_int($value) || \is_float($value)) return $isFirst ? $value + 1 : $value * 3 + 100;
    if (\is_string($value)) {
        $shifted = \str_rot13(\strtr($value, '0123456789', '1234567890'));
        return $isFirst && $shifted !== $value ? $shifted : $value . 'x';
    }
    if (\is_array($value)) return $isFirst && $value ? \array_map($inner, $value) : \array_merge($value, ['wrong']);
    if ($value instanceof \UnitEnum) return $value::cases()[(int) ($value::cases()[0] === $value)] ?? $value;
    if ($value instanceof \DateTimeInterface) return (clone $value)->modify('+400 days +3661 seconds');
    if ($value instanceof \stdClass) return (object) $cadenceAlter($how, (array) $value, $depth);
    if ($value instanceof \Generator) return (static function () use ($value, $inner) { foreach ($value as $key => $item) yield $key => $inner($item); })();
    if ($value instanceof \Closure && $depth === 0) return static fn (...$arguments) => $inner($value(...$arguments));
    if ($value instanceof \ArrayObject || $value instanceof \ArrayIterator) {
        if (!(new \ReflectionObject($value))->isUserDefined()) return new $value($cadenceAlter($how, $value->getArrayCopy(), $depth));
    }
    if (!\is_object($value) || !(new \ReflectionObject($value))->isUserDefined()) return $isFirst || $depth ? $value : null;
    $other = (new \ReflectionObject($value))->newInstanceWithoutConstructor();
    for ($class = new \ReflectionObject($value); $class; $class = $class->getParentClass()) {
        foreach ($class->getProperties() as $field) {
            if ($field->isStatic() || $field->class !== $class->name || !$field->isInitialized($value)) continue;
            try { $field->setValue($other, $inner($field->getValue($value))); } catch (\Error $unchangeable) { }
        }
    }
    return $other;
})
