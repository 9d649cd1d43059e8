"""Checks what an `Engine` says of itself, since a slip there would be taken for the engine's bug or ours."""

from collections.abc import Collection, Mapping
from typing import Any, get_args

from attrs import fields

from ....spec.errors import BadInput, did_you_mean
from ....spec.profile import Profile
from ...adapter import OFFERED, ErrorKind

_KINDS = get_args(ErrorKind)
_SIBLINGS = get_args(fields(Profile).siblings.type)


def check_declarations(name: str, engine: Any) -> None:
    features, errors = engine.features, engine.errors
    profile, versions = getattr(engine, "profile", Profile()), getattr(engine, "versions", {})
    rules = (
        ("features", _is_names(features), "a collection of names"),
        ("errors", _is_errors(errors), f"a dict from exception classes to one of {_KINDS}"),
        ("profile", _is_profile(profile), f"a Profile whose `siblings` is one of {_SIBLINGS}"),
        ("versions", _is_versions(versions), "a dict from packages to versions, all as text"),
    )
    for member, holds, wanted in rules:
        if not holds:
            raise BadInput(f"`{member}` of {name} must be {wanted}, not {getattr(engine, member)!r:.200}")
    if unknown := sorted(set(features) - OFFERED):
        hint = did_you_mean(unknown[0], OFFERED) or f"; it can declare {', '.join(sorted(OFFERED))}"
        raise BadInput(f"{name} declares {unknown}, which an Engine cannot{hint}")


def _is_names(names: Any) -> bool:
    is_collection = issubclass(names.__class__, Collection) and type(names) is not str
    return is_collection and all(isinstance(each, str) for each in names)


def _is_errors(errors: Any) -> bool:
    return _is_mapping(errors) and all(
        isinstance(cls, type) and kind in _KINDS for cls, kind in errors.items()
    )


def _is_profile(profile: object) -> bool:
    return isinstance(profile, Profile) and profile.siblings in _SIBLINGS


def _is_versions(versions: Any) -> bool:
    return _is_mapping(versions) and _is_names([*versions, *versions.values()])


def _is_mapping(found: object) -> bool:
    return isinstance(found, Mapping)
