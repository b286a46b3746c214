"""From a model's name and settings, as Python values, JSON or text, to a model and its recipe."""

import dataclasses
import math
import numbers
from collections.abc import Mapping
from typing import Any, Literal, TypeAliasType, get_args, get_origin, get_type_hints

from octvox.models.model import Model
from octvox.models.recipe import Recipe
from octvox.models.registry import model_type

_WORDS = {bool: "true or false", int: "a whole number", float: "a finite number", str: "text"}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def configure(name: str, settings: Mapping[str, Any]) -> tuple[Model, Recipe]:
    """Each setting is the model's or its recipe's. In text, commas part a tuple's values."""
    kind = model_type(name)
    own, of_recipe = _types(kind), _types(Recipe)
    for key in settings:
        if key not in own | of_recipe:
            raise ValueError(f"{name} has no setting {key!r}; it has {', '.join(own | of_recipe)}")

    def given(types: Mapping[str, Any]) -> dict[str, Any]:
        return {k: _converted(v, types[k], k) for k, v in settings.items() if k in types}

    return kind(**given(own)), dataclasses.replace(kind.recipe, **given(of_recipe))


def settings_of(model: Model, recipe: Recipe) -> dict[str, Any]:
    """What `configure` turns back into the two."""
    return dataclasses.asdict(model) | dataclasses.asdict(recipe)


def _types(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind)}


def _converted(value: Any, kind: Any, name: str) -> Any:
    kind = kind.__value__ if isinstance(kind, TypeAliasType) else kind
    parts = get_args(kind)
    if type(None) in parts:
        is_none = value is None or (isinstance(value, str) and value.lower() in ("none", ""))
        return None if is_none else _converted(value, parts[0], name)
    if get_origin(kind) is tuple:
        if isinstance(value, str):
            value = value.strip("()[] ").replace(",", " ").split()
        values = value if isinstance(value, list | tuple) else [value]
        if parts[-1] is not ... and len(values) != len(parts):
            raise ValueError(f"{name} must be {len(parts)} values, not {len(values)}")
        return tuple(_converted(each, parts[0], name) for each in values)
    if get_origin(kind) is Literal:
        if str(value) not in (choices := {str(part): part for part in parts}):
            raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        return choices[str(value)]
    try:
        return _plain(value, kind)
    except ValueError, KeyError, OverflowError:
        raise ValueError(f"{name} must be {_WORDS[kind]}, not {value!r}") from None


def _plain(value: Any, kind: type) -> Any:
    if kind is bool:
        return _TRUTHS[str(value).lower()]
    accepted = {int: numbers.Integral, float: numbers.Real, str: str}[kind]
    if isinstance(value, bool) or not isinstance(value, (str, accepted)):
        raise ValueError
    if kind is float and not math.isfinite(float(value)):
        raise ValueError
    return kind(value)
