"""From an operator's schemas, and a rule where they are not enough, to a row."""

from __future__ import annotations

import fnmatch
import functools
import math
from typing import Any, Callable

from ...operator import Operator, moved
from ..coverage import Coverage, covered
from ..inputs import Rule
from . import rules, traits
from .listing import Argument, Schema, registry

# A card needs so much more data than a core before its kernel outlasts the launch.
GPU_SCALE = 128
_EXTENTS = ("size", "steps", "window_length", "n", "row", "col", "end")
# By an argument's name, wherever it has no default.
_REQUIRED = {
    **dict.fromkeys(("value", "fill_value", "p"), 0.5),
    **dict.fromkeys(("interpolation_mode", "padding_mode"), 0),
    "dims_self": [1],
    "dims_other": [0],
    "train": True,
    "high": 100,
    "eps": 1e-5,
    "reduction": 1,
}


def coverage(on_gpu: bool = False) -> Coverage:
    found, written, scale = Coverage(), covered(), GPU_SCALE if on_gpu else 1
    by_name = {name: rule for names, rule in rules.rules(scale).items() for name in names.split()}
    patterns = [name for name in by_name if "*" in name]
    for name, overloads in sorted(registry().items()):
        key = next((each for each in patterns if fnmatch.fnmatchcase(name, each)), "")
        if f"aten::{name}" in written:
            found.written[name] = written[f"aten::{name}"]
        elif name not in by_name and (reason := traits.why_not_timed(name, overloads)):
            found.gaps[name] = reason
        else:
            found.derived[name] = row(overloads, by_name.get(name) or by_name.get(key), scale)
    return found


def row(overloads: list[Schema], rule: Rule | None, scale: int = 1) -> Operator:
    given = rule or Rule()
    schema = max(overloads, key=lambda each: _fit(each, given))
    name, tensors = schema.name, _tensors(schema, given)
    # An operator with no input learns its device from one.
    inputs = given.inputs or [rules.matrix(scale)] * max(1, len(tensors))
    gradients = [
        position
        for position, argument in enumerate(tensors)
        if argument.name in schema.differentiable or not (schema.keys or position)
    ]
    is_random = "nondeterministic_seeded" in schema.tags or traits.NOT_REPEATABLE.fullmatch(name)
    has_path = (traits.WITH_CUDNN_PATH if scale > 1 else traits.WITH_ONEDNN_PATH).fullmatch(name)
    return Operator(
        name,
        torch_model=functools.partial(_bound, schema, given, rule is None),
        quick=inputs[0].shape if tensors and "new_" not in name else _extent(given),
        full=None,
        inputs=lambda _shape: [each.make(seed) for seed, each in enumerate(inputs)],
        gradients=gradients if given.gradients is None else given.gradients,
        on_cpu=scale == 1,
        is_derived=True,
        on_gpu=scale > 1 and not traits.ONLY_ON_CPU.fullmatch(name),
        same_without_mkldnn=not has_path,
        work=moved if "pointwise" in schema.tags else None,
        tolerance=math.inf if is_random else None,
    )


def _extent(rule: Rule) -> tuple[int, ...]:
    """Of the output of an operator that has no input."""
    sides = [value for name, value in rule.params.items() if name in _EXTENTS and value != 1]
    return tuple(sides[0] if sides and isinstance(sides[0], list) else sides)


def _tensors(schema: Schema, rule: Rule) -> list[Argument]:
    """The arguments that get the inputs: those that need one, then those that may have one."""
    tensors = [each for each in schema.arguments if each.type.startswith("Tensor")]
    spare = len(rule.inputs) - sum(each.type != "Tensor?" for each in tensors)
    left_out = [each for each in tensors if each.type == "Tensor?"][max(0, spare) :]
    return [each for each in tensors if each not in left_out]


def _fit(schema: Schema, rule: Rule) -> tuple[Any, ...]:
    """The best overload takes the rule's parameters, needs no others, and has the most tensors."""
    plain = [each for each in schema.arguments if not each.type.startswith("Tensor")]
    known = {*rule.params, *_REQUIRED}
    unknown = [a for a in plain if not (a.has_default or a.name in known or a.type == "bool")]
    is_list = {name: isinstance(value, list) for name, value in rule.params.items()}
    tensors = len(_tensors(schema, rule))
    return (
        sum(is_list.get(each.name) == ("[" in each.type) for each in plain),
        -len(unknown),
        -abs(tensors - len(rule.inputs)) if rule.inputs else tensors,
        bool(schema.keys),
    )


def _bound(schema: Schema, rule: Rule, is_guess: bool, torch: Any, *inputs: Any) -> Any:
    values = {**rule.params, "device": inputs[0].device}
    tensors, left = _tensors(schema, rule), list(inputs)
    for position, argument in enumerate(tensors, start=1):
        count = len(left) - (len(tensors) - position) if argument.type.endswith("[]") else 0
        values[argument.name] = [left.pop(0) for _ in range(count)] if count else left.pop(0)
    arguments = {
        name: values.get(name, _REQUIRED.get(name, False if kind == "bool" else None))
        for kind, name, has_default in schema.arguments
        if name in values or not has_default
    }
    # By its overload: PyTorch's search among them can take longer than a kernel.
    operator = getattr(getattr(torch.ops.aten, schema.name), schema.overload or "default")
    first = [arguments.pop("self")] if schema.arguments[0].name == "self" else []
    call: Callable[[], Any] = functools.partial(operator, *first, **arguments)
    if is_guess:
        try:
            call()
        except (RuntimeError, IndexError, TypeError, ValueError) as error:
            cause = str(error).strip().splitlines()[0]
            message = f"{schema.name} lacks inputs: those from its schema gave {cause}"
            raise NotImplementedError(message) from error
    return call
