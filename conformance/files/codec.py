"""Our attrs classes as JSON: defaults left out on the way there, and nothing guessed on the way back."""

import json
from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast, get_args, get_origin

import attrs
import cattrs
from cattrs.errors import IterableValidationNote
from cattrs.v import format_exception
from msgspec.structs import astuple

from ...spec import program, scenario
from ...spec.errors import BadInput, did_you_mean
from ...spec.schedule import Label
from .storage import TOO_DEEP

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
            "again": program.Again,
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

_converter = cattrs.Converter(omit_if_default=True)


class _Mismatch(ValueError):
    pass


def from_data(data: Any, cls: type[T], where: str) -> T:
    try:
        return _converter.structure(data, cls)
    except (cattrs.BaseValidationError, _Mismatch) as error:
        first = cattrs.transform_error(error, format_exception=_describe)[0]
        cause, _, place = first.rpartition(" @ ")
        raise BadInput(
            f"{where}: {cause}" if cause == TOO_DEEP else f"{where}, at {place}: {cause}"
        ) from None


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
            f"{inner}{json.dumps(key, ensure_ascii=False)}: {_layout(item, inner)}"
            for key, item in cast(dict[str, Any], data).items()
        ]
    else:
        lines = [inner + _layout(item, inner) for item in cast(list[Any], data)]
    return flat[0] + "\n" + ",\n".join(lines) + "\n" + indent + flat[-1]


def _describe(error: BaseException, cls: type | None) -> str:
    if isinstance(error, RecursionError):
        return TOO_DEEP
    return str(error) if isinstance(error, _Mismatch) else format_exception(error, cls)


def _expect(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise _Mismatch(f"expected {_JSON_NAMES[kind]}, not {json.dumps(value)[:40]}")
    if kind is str and not value.isprintable() and any(0xD800 <= ord(each) <= 0xDFFF for each in value):
        raise _Mismatch("a string holds half of a surrogate pair")
    return value


def _one_of(value: Any, allowed: tuple[str, ...]) -> Any:
    if value not in allowed:
        hint = did_you_mean(value, allowed) if isinstance(value, str) else ""
        choices = ", ".join(map(json.dumps, allowed))
        raise _Mismatch(f"expected one of {choices}, not {json.dumps(value)[:40]}{hint}")
    return value


def _object_reader(cls: Any) -> Callable[[Any, Any], Any]:
    """An unknown field is reported before a missing one, which it is likely to be a misspelling of."""
    hook: Any = _converter.gen_structure_attrs_fromdict(cls)
    known = attrs.fields_dict(cls)

    def structure(value: Any, _: Any) -> Any:
        for name in _expect(value, dict):
            if name not in known:
                hint = did_you_mean(name, known) or f"; it may have {', '.join(known) or 'no others'}"
                raise _Mismatch(f"unknown field {name[:100]!r}{hint}")
        return hook(value, cls)

    return structure


def _object_writer(cls: Any) -> Callable[[Any], dict[str, Any]]:
    """cattrs would put the fields that have defaults last."""
    hook: Any = _converter.gen_unstructure_attrs_fromdict(cls)

    def unstructure(value: Any) -> dict[str, Any]:
        fields = hook(value)
        return {name: fields[name] for name in attrs.fields_dict(cls) if name in fields}

    return unstructure


def _list_reader(cls: Any) -> Callable[[Any, Any], Any]:
    """cattrs would take a string for a list of its letters, and read a long list on past its first error."""
    member = get_args(cls)[0]

    def structure(value: Any, _: Any) -> Any:
        items: list[Any] = []
        for place, item in enumerate(_expect(value, list)):
            try:
                items.append(_converter.structure(item, member))
            except Exception as error:
                error.add_note(IterableValidationNote("", place, member))
                group: Any = cattrs.IterableValidationError
                raise group("", [error], cls) from None
        return tuple(items)

    return structure


def _register_union(union: Any, tag: str, members: dict[str, type[object]]) -> None:
    names = {cls: name for name, cls in members.items()}

    def structure(value: Any, _: Any) -> Any:
        fields = dict(_expect(value, dict))
        if tag not in fields:
            raise _Mismatch(f"the field {tag!r} is missing, which is one of {', '.join(members)}")
        return _converter.structure(fields, members[_one_of(fields.pop(tag), tuple(members))])

    def unstructure(value: object) -> dict[str, Any]:
        return {tag: names[type(value)], **_converter.unstructure(value)}

    _converter.register_structure_hook_func(lambda cls: cls == union, structure)
    _converter.register_unstructure_hook_func(lambda cls: cls == union, unstructure)


def _structure_label(value: Any, _: Any) -> Label:
    if type(value) is not list or len(items := cast(list[Any], value)) != len(Label.__struct_fields__):
        raise _Mismatch("a gate is a list of its op, task, kind and number")
    return Label(*map(_converter.structure, items, Label.__annotations__.values()))


def _configure() -> None:
    for primitive in (str, int, bool):
        _converter.register_structure_hook(primitive, _expect)
    _converter.register_structure_hook_func(
        lambda cls: get_origin(cls) is Literal, lambda value, cls: _one_of(value, get_args(cls))
    )
    _converter.register_structure_hook_factory(attrs.has, _object_reader)
    _converter.register_unstructure_hook_factory(attrs.has, _object_writer)
    _converter.register_structure_hook_factory(lambda cls: get_origin(cls) is tuple, _list_reader)
    _converter.register_structure_hook(Label, _structure_label)
    _converter.register_unstructure_hook(Label, astuple)
    for union in _UNIONS:
        _register_union(*union)


_configure()
