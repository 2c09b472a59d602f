def _cadence_alter(how: str) -> "object":
    """Returns a decorator that alters a function's answers. git cadence adds this to a scratch copy of the file."""
    import copy, datetime, enum, functools, inspect, numbers, pathlib, types  # noqa: E401

    is_first = how == "wrong"

    def shifted(text: str) -> str:
        letters = "".join(("y" if c == "x" else "x") if c.isalpha() else str((int(c) + 1) % 10) if c.isdecimal() else c for c in text)
        return letters if is_first and letters != text else text + "x"

    def fields_of(value: "object") -> "list[str]":
        slots = [name for base in type(value).__mro__ for name in getattr(base, "__slots__", ()) if name[:2] != "__"]
        return [*getattr(value, "__dict__", ()), *slots]

    def wrong(value: "object", depth: int = 0) -> "object":
        kind, inner = type(value), lambda item: wrong(item, depth + 1)
        if depth > 3 or value is NotImplemented:
            return value
        if value is None:
            return value if depth else "wrong"
        if isinstance(value, bool):
            return not value
        if isinstance(value, enum.Enum):
            return next((member for member in kind if member is not value), value)
        if isinstance(value, numbers.Number):
            return kind(value + 1 if is_first else value * 3 + 100)
        if isinstance(value, str):
            return kind(shifted(value))
        if isinstance(value, (bytes, bytearray)):
            return kind(shifted(value.decode("latin-1")).encode("latin-1"))
        if isinstance(value, (datetime.date, datetime.timedelta)):
            return value + datetime.timedelta(days=400, seconds=3661)
        if isinstance(value, pathlib.PurePath):
            return value.parent / shifted(value.name)
        if isinstance(value, dict):
            other = copy.copy(value)
            other.clear()
            other.update((key, inner(item)) if is_first else (inner(key), item) for key, item in value.items())
            other.update({} if value else {"wrong": 1})
            return other
        if isinstance(value, tuple) and value and (is_first or hasattr(value, "_make")):
            return getattr(kind, "_make", kind)(map(inner, value))
        if isinstance(value, (list, tuple, set, frozenset)):
            items = [inner(item) for item in value] if is_first else [*value, *map(inner, list(value)[:1])]
            return kind(items or ["wrong"])
        if isinstance(value, (types.GeneratorType, map, filter, zip)):
            return (inner(item) for item in value)
        if isinstance(value, types.FunctionType):
            return alter(value)
        if isinstance(value, (functools.partial, types.MethodType)):
            return alter(lambda *args, **kwargs: value(*args, **kwargs))
        fields = [] if callable(value) else fields_of(value)
        if not fields:
            # Nothing else of this type can be made, and no answer is better than the right one.
            return value if is_first or depth else None
        other = copy.copy(value)
        for name in fields:
            object.__setattr__(other, name, inner(getattr(value, name, None)))
        return other

    def answer(value: "object") -> "object":
        try:
            return None if how == "discard" else wrong(value)
        except Exception:
            return value if is_first else None

    def alter(function: "types.FunctionType") -> "object":
        # The wrong answer for an error is no error, unless the error is how a protocol says "no more".
        dropped = Exception if is_first and not function.__name__.startswith("__") else ()

        def runs() -> bool:
            if how == "crash":
                raise BaseException("git cadence made this function crash")
            return how != "skip"

        def plain(*args: "object", **kwargs: "object") -> "object":
            try:
                return answer(function(*args, **kwargs)) if runs() else None
            except dropped:
                return None

        def construct(*args: "object", **kwargs: "object") -> None:
            if runs():
                function(*args, **kwargs)
                for name in fields_of(args[0]) if how != "discard" else ():
                    object.__setattr__(args[0], name, wrong(getattr(args[0], name, None), 1))

        async def awaited(*args: "object", **kwargs: "object") -> "object":
            try:
                return answer(await function(*args, **kwargs)) if runs() else None
            except dropped:
                return None

        def each(*args: "object", **kwargs: "object") -> "object":
            for item in function(*args, **kwargs) if runs() else ():
                if how != "discard":
                    yield wrong(item, 1)
            if how == "wrong-otherwise":
                yield "wrong"

        async def each_awaited(*args: "object", **kwargs: "object") -> "object":
            if runs():
                async for item in function(*args, **kwargs):
                    yield wrong(item, 1)

        kinds = [
            (lambda it: it.__name__ == "__init__", construct),
            (inspect.iscoroutinefunction, awaited),
            (inspect.isgeneratorfunction, each),
            (inspect.isasyncgenfunction, each_awaited),
        ]
        return functools.wraps(function)(next((same for fits, same in kinds if fits(function)), plain))

    return alter
