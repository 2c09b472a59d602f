
/** Alters a method's answer. git cadence adds this to a scratch copy of the file, under a name of the file's own. */
@SuppressWarnings({"all", "unchecked", "rawtypes"})
final class CadenceAlter {
    static <T> T alter(String how, T value) {
        Object other = other(how.equals("wrong"), value, 0);
        // Of a type that is not known here, the only other value is null.
        return other == value ? null : (T) other;
    }

    static <T> T discard(T value, T empty) {
        return empty;
    }

    private static Object other(boolean isFirst, Object value, int depth) {
        int factor = isFirst ? 1 : 3;
        int step = isFirst ? 1 : 100;
        if (value == null || depth > 3) return value;
        if (value instanceof Boolean) return !((Boolean) value);
        if (value instanceof Integer) return (Integer) value * factor + step;
        if (value instanceof Long) return (Long) value * factor + step;
        if (value instanceof Double) return (Double) value * factor + step;
        if (value instanceof Float) return (Float) value * factor + step;
        if (value instanceof Short) return (short) ((Short) value + step);
        if (value instanceof Byte) return (byte) ((Byte) value + step);
        if (value instanceof Character) return (char) ((Character) value + 1);
        if (value instanceof java.math.BigInteger) return ((java.math.BigInteger) value).add(java.math.BigInteger.valueOf(step));
        if (value instanceof java.math.BigDecimal) return ((java.math.BigDecimal) value).add(java.math.BigDecimal.valueOf(step));
        if (value instanceof String) {
            String shifted = ((String) value).replaceAll("[A-Za-wyz]", "x").replaceAll("[0-8]", "9");
            return isFirst && !shifted.equals(value) ? shifted : value + "x";
        }
        if (value instanceof Enum) {
            Object[] all = ((Enum) value).getDeclaringClass().getEnumConstants();
            return all[(((Enum) value).ordinal() + 1) % all.length];
        }
        if (value instanceof java.util.Optional) {
            Object item = ((java.util.Optional) value).orElse(null);
            return item == null ? java.util.Optional.of("wrong") : java.util.Optional.of(other(isFirst, item, depth + 1));
        }
        if (value.getClass().isArray()) {
            int length = java.lang.reflect.Array.getLength(value);
            Object array = java.lang.reflect.Array.newInstance(value.getClass().getComponentType(), isFirst && length > 0 ? length : length + 1);
            for (int at = 0; at < length; at++) java.lang.reflect.Array.set(array, at, other(isFirst, java.lang.reflect.Array.get(value, at), depth + 1));
            return array;
        }
        if (!value.getClass().getName().startsWith("java.")) return copy(isFirst, value, depth);
        if (value instanceof java.util.List || value instanceof java.util.Set) {
            java.util.Collection items = value instanceof java.util.Set ? new java.util.LinkedHashSet() : new java.util.ArrayList();
            for (Object item : (java.util.Collection) value) items.add(other(isFirst, item, depth + 1));
            if (!isFirst || items.isEmpty()) items.add(null);
            return items;
        }
        if (value instanceof java.util.Map) {
            java.util.Map items = new java.util.LinkedHashMap();
            for (Object key : ((java.util.Map) value).keySet()) items.put(key, other(isFirst, ((java.util.Map) value).get(key), depth + 1));
            if (!isFirst || items.isEmpty()) items.put(null, null);
            return items;
        }
        return value;
    }

    /** The original stays as it is, since a test may compare the answer with that very object. */
    private static Object copy(boolean isFirst, Object value, int depth) {
        try {
            java.lang.reflect.Field unsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
            unsafe.setAccessible(true);
            Object copy = unsafe.getType().getMethod("allocateInstance", Class.class).invoke(unsafe.get(null), value.getClass());
            for (Class type = value.getClass(); type != null; type = type.getSuperclass()) {
                for (java.lang.reflect.Field field : type.getDeclaredFields()) {
                    if (java.lang.reflect.Modifier.isStatic(field.getModifiers())) continue;
                    field.setAccessible(true);
                    Object changed = other(isFirst, field.get(value), depth + 1);
                    field.set(copy, field.getType().isPrimitive() || field.getType().isInstance(changed) ? changed : field.get(value));
                }
            }
            return copy;
        } catch (Exception cannotBeCopied) {
            return value;
        }
    }
}
