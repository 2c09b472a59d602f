
/// <summary>Alters a method's answer. git cadence adds this to a scratch copy of the file, under a name of the file's own.</summary>
static class CadenceAlter
{
    public static T Alter<T>(string how, T value)
    {
        object boxed = value;
        object other = how == "discard" ? null : Other(how == "wrong", boxed, 0);
        // Of a type that is not known here, the only other value is the default one.
        return other is T && !ReferenceEquals(other, boxed) ? (T)other : default(T);
    }

    static object Other(bool isFirst, object value, int depth)
    {
        if (value == null || depth > 3 || value is System.Delegate || value is System.Reflection.MemberInfo) return value;
        System.Type type = value.GetType();
        if (value is bool) return !(bool)value;
        if (value is char) return (char)((char)value + 1);
        if (value is System.DateTime) return ((System.DateTime)value).AddSeconds(34304461);
        if (value is string)
        {
            string shifted = System.Text.RegularExpressions.Regex.Replace((string)value, "[A-Za-wyz0-9]", "x");
            return isFirst && shifted != (string)value ? shifted : value + "x";
        }
        if (type.IsEnum) return System.Enum.ToObject(type, System.Convert.ToInt64(value) ^ 1);
        if (value is System.IConvertible && type.IsValueType)
        {
            try { return System.Convert.ChangeType(System.Convert.ToDecimal(value) + (isFirst ? 1 : 100), type); }
            catch (System.OverflowException) { return System.Convert.ChangeType(1, type); }
        }
        if (value is System.Array)
        {
            var items = (System.Array)value;
            if (items.Rank != 1) return value;
            var array = System.Array.CreateInstance(type.GetElementType(), items.Length + (isFirst && items.Length > 0 ? 0 : 1));
            for (int at = 0; at < items.Length; at++) array.SetValue(Other(isFirst, items.GetValue(at), depth + 1), at);
            return array;
        }
        if (value is System.Collections.IList && type.GetConstructor(System.Type.EmptyTypes) != null)
        {
            var list = (System.Collections.IList)System.Activator.CreateInstance(type);
            foreach (object item in (System.Collections.IList)value) list.Add(Other(isFirst, item, depth + 1));
            if (!isFirst && list.Count > 0) list.RemoveAt(0);
            return list.Count > 0 || !isFirst ? list : value;
        }
        if (!type.IsValueType && type.Assembly != typeof(CadenceAlter).Assembly) return value;

        // The original stays as it is, since a test may compare the answer with that very object.
        var own = System.Reflection.BindingFlags.Instance | System.Reflection.BindingFlags.Public | System.Reflection.BindingFlags.NonPublic;
        object copy = typeof(object).GetMethod("MemberwiseClone", own).Invoke(value, null);
        for (; type != null; type = type.BaseType)
        {
            foreach (var field in type.GetFields(own | System.Reflection.BindingFlags.DeclaredOnly))
            {
                if (field.FieldType != type) field.SetValue(copy, Other(isFirst, field.GetValue(value), depth + 1));
            }
        }
        return copy;
    }
}
