"""Our attrs classes as JSON: defaults left out on the way there, and nothing guessed on the way back."""

import difflib
import json
from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

import attrs
import cattrs
from cattrs.errors import ForbiddenExtraKeysError
from cattrs.v import format_exception

from ...spec import program, scenario
from ...spec.errors import BadInput
from ...spec.schedule import Label

T = TypeVar("T")
_WIDTH = 100

# The field that tells the members of each union apart, and each member's name there.
_UNIONS: list[tuple[Any, str, dict[str, type]]] = [
    (
        program.Action,
        "do",
        {
            "ask": program.Ask,
            "emit": program.Emit,
            "sleep": program.Sleep,
            "fail": program.Fail,
            "call": program.Call,
            "subgraph": program.Subgraph,
        },
    ),
    (
        scenario.Op,
        "op",
        {
            "invoke": scenario.Invoke,
            "resume": scenario.Resume,
            "answer": scenario.Answer,
            "update": scenario.Update,
            "fork": scenario.Fork,
            "history": scenario.ReadHistory,
            "evict": scenario.Evict,
        },
    ),
]
_JSON_NAMES = {
    str: "a string",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}

_converter = cattrs.Converter(omit_if_default=True, forbid_extra_keys=True)


class _Mismatch(ValueError):
    pass


def from_data(data: Any, cls: type[T], where: str) -> T:
    try:
        return _converter.structure(data, cls)
    except (cattrs.BaseValidationError, _Mismatch) as error:
        first = cattrs.transform_error(error, format_exception=_describe)[0]
        cause, _, place = first.rpartition(" @ ")
        raise BadInput(f"{where}, at {place}: {cause}") from None
    except RecursionError:
        raise BadInput(f"{where}: it is nested too deeply") from None


def to_text(value: object) -> str:
    return _layout(_converter.unstructure(value), "") + "\n"


def _layout(data: Any, indent: str) -> str:
    """Whatever fits on a line stays on one, so a small case reads at a glance."""
    flat = json.dumps(data, ensure_ascii=False)
    if len(indent) + len(flat) <= _WIDTH or not isinstance(data, dict | list | tuple):
        return flat
    inner = indent + "  "
    if isinstance(data, dict):
        lines = [
            f"{inner}{json.dumps(key)}: {_layout(item, inner)}"
            for key, item in cast(dict[str, Any], data).items()
        ]
    else:
        lines = [inner + _layout(item, inner) for item in cast(list[Any], data)]
    return flat[0] + "\n" + ",\n".join(lines) + "\n" + indent + flat[-1]


def _describe(error: BaseException, cls: type | None) -> str:
    if isinstance(error, ForbiddenExtraKeysError):
        field = min(error.extra_fields)
        nearest = difflib.get_close_matches(field, [each.name for each in attrs.fields(error.cl)], n=1)
        return f"unknown field {field!r}" + (f"; did you mean {nearest[0]!r}?" if nearest else "")
    return str(error) if isinstance(error, _Mismatch) else format_exception(error, cls)


def _expect(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise _Mismatch(f"expected {_JSON_NAMES[kind]}, not {json.dumps(value)[:40]}")
    if kind is str and not value.isprintable() and any(0xD800 <= ord(each) <= 0xDFFF for each in value):
        raise _Mismatch("a string holds half of a surrogate pair")
    return value


def _one_of(value: Any, allowed: tuple[Any, ...]) -> Any:
    if value not in allowed:
        raise _Mismatch(
            f"expected one of {', '.join(map(json.dumps, allowed))}, not {json.dumps(value)[:40]}"
        )
    return value


def _checked(kind: type, make_hook: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """cattrs would take a string for a list of its letters."""

    def factory(cls: Any) -> Any:
        hook = make_hook(cls)

        def structure(value: Any, _: Any) -> Any:
            return hook(_expect(value, kind), cls)

        return structure

    return factory


def _register_union(union: Any, tag: str, members: dict[str, type[object]]) -> None:
    names = {cls: name for name, cls in members.items()}

    def structure(value: Any, _: Any) -> Any:
        fields = dict(_expect(value, dict))
        if tag not in fields:
            raise _Mismatch(f"the field {tag!r} is missing")
        return _converter.structure(fields, members[_one_of(fields.pop(tag), tuple(members))])

    def unstructure(value: object) -> dict[str, Any]:
        return {tag: names[type(value)], **_converter.unstructure(value)}

    _converter.register_structure_hook_func(lambda cls: cls == union, structure)
    _converter.register_unstructure_hook_func(lambda cls: cls == union, unstructure)


def _structure_label(value: Any, _: Any) -> Label:
    if type(value) is not list or len(items := cast(list[Any], value)) != len(Label._fields):
        raise _Mismatch("a gate is a list of its op, task, kind and number")
    return Label(*map(_converter.structure, items, Label.__annotations__.values()))


def _configure() -> None:
    for primitive in (str, int, bool):
        _converter.register_structure_hook(primitive, _expect)
    _converter.register_structure_hook_func(
        lambda cls: get_origin(cls) is Literal, lambda value, cls: _one_of(value, get_args(cls))
    )
    _converter.register_structure_hook_factory(
        attrs.has, _checked(dict, _converter.gen_structure_attrs_fromdict)
    )
    _converter.register_structure_hook_factory(
        lambda cls: get_origin(cls) is tuple, _checked(list, _tuple_hook)
    )
    _converter.register_structure_hook(Label, _structure_label)
    for union in _UNIONS:
        _register_union(*union)


def _tuple_hook(cls: Any) -> Callable[[Any, Any], Any]:
    items: Any = list[get_args(cls)[0]]
    return lambda value, _: tuple(_converter.structure(value, items))


_configure()
