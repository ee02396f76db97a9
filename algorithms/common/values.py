"""Reads plain parameters strictly. QGIS itself takes `no` as true and `abc` as 0."""

from __future__ import annotations

from typing import Any

from qgis.core import NULL, QgsProcessingContext, QgsProcessingParameterDefinition, QgsProperty

from ...core.errors import InputError, listed
from ...core.formats.numbers import POINT, readings

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def given(definition: Any, parameters: dict[str, Any], context: QgsProcessingContext) -> Any:
    """The parameter's raw value, or None where it is empty."""
    value = parameters.get(definition.name())
    if isinstance(value, QgsProperty):
        value = value.value(context.expressionContext(), None)[0]
    if isinstance(value, str):
        return value.strip() or None
    return None if value is None or value == NULL or value == [] else value


def read_values(algorithm: Any, parameters: dict[str, Any], context: QgsProcessingContext) -> dict[str, Any]:
    """Every parameter that is not a layer or an output, as a Python value."""
    values = {}
    for definition in algorithm.parameterDefinitions():
        value = given(definition, parameters, context)
        if value is None and definition.defaultValue() != NULL:
            value = definition.defaultValue()
        if value is None and not definition.flags() & QgsProcessingParameterDefinition.Flag.FlagOptional:
            raise InputError(f"{definition.name()} ({definition.description()}) is missing. Give it a value.")
        if reader := _READERS.get(definition.type()):
            values[definition.name()] = None if value is None else reader(definition, value)
    return values


def _choice(definition: Any, value: Any) -> str:
    options = definition.options()
    if str(value).lower() not in options:
        raise InputError(f"{definition.name()} cannot be '{value}'. Choose one of: {listed(options, 20)}.")
    return str(value).lower()


def _number(definition: Any, value: Any) -> float:
    found = readings(str(value))
    if len(set(found.values())) > 1 and POINT in str(value):
        found = {POINT: found[POINT]}
    if len(set(found.values())) != 1 or "%" in str(value):
        raise InputError(f"{definition.name()} must be a plain number such as 1500 or 2.5, not '{value}'.")
    number = next(iter(found.values()))
    if definition.type() == "band" or definition.dataType() == definition.Type.Integer:
        if not number.is_integer():
            raise InputError(f"{definition.name()} must be a whole number, not '{value}'.")
        number = int(number)
    if definition.type() == "number" and not definition.minimum() <= number <= definition.maximum():
        low, high = definition.minimum(), definition.maximum()
        allowed = f"at least {low:,.10g}" if high >= 1e300 else f"from {low:,.10g} to {high:,.10g}"
        raise InputError(f"{definition.name()} ({definition.description()}) must be {allowed}, not {value}.")
    return number


def _boolean(definition: Any, value: Any) -> bool:
    if str(value).lower() not in _TRUTHS:
        raise InputError(f"{definition.name()} must be true or false, not '{value}'.")
    return _TRUTHS[str(value).lower()]


def _text(definition: Any, value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value)


def _field(definition: Any, value: Any) -> str | list[str]:
    if not definition.allowMultiple():
        return _text(definition, value)
    names = value if isinstance(value, (list, tuple)) else value.split(";" if ";" in value else ",")
    return [name.strip() for name in names if name.strip()]


_READERS = {
    "enum": _choice,
    "number": _number,
    "band": _number,
    "boolean": _boolean,
    "string": _text,
    "file": _text,
    "field": _field,
}
