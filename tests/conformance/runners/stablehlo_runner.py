"""Run StableHLO text modules on XLA's CPU client (jaxlib 0.10).

The module needs a public `@main` and may use the func, stablehlo and chlo dialects.
XLA compiles static shapes only, so a `?` is first refined to the size that the inputs give it.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np
from jax.extend.backend import get_backend, get_compile_options
from jax.extend.mlir import ir, refine_polymorphic_shapes
from jax.extend.mlir.dialects import func, stablehlo
from jax.interpreters import mlir
from serving import serve

DIALECTS = ("builtin", "func", "stablehlo", "chlo")


def check_dialects(module: ir.Module) -> None:
    """Refuse operations that XLA might take but that are not StableHLO."""
    names: set[str] = set()

    def visit(op: ir.Operation) -> ir.WalkResult:
        names.add(op.name)
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit)
    foreign = sorted(name for name in names if name.partition(".")[0] not in DIALECTS)
    if foreign:
        raise ValueError(f"not StableHLO: {', '.join(foreign)}")


def entry_point(module: ir.Module) -> func.FuncOp:
    """The public function `@main`."""
    for op in module.body.operations:
        is_main = isinstance(op, func.FuncOp) and op.name.value == "main"
        if is_main and ("sym_visibility" not in op.attributes or op.visibility.value == "public"):
            return op
    raise ValueError("the module has no public function @main")


def input_types(entry: func.FuncOp, inputs: Sequence[np.ndarray]) -> list[ir.RankedTensorType]:
    """The static type of each input, checked against what `entry` declares."""
    declared = entry.type.inputs
    if len(inputs) != len(declared):
        raise ValueError(f"@main takes {len(declared)} inputs, but got {len(inputs)}")
    types = [ir.RankedTensorType.get(x.shape, mlir.dtype_to_ir_type(x.dtype)) for x in inputs]
    for index, (want, got) in enumerate(zip(declared, types)):
        if not (
            want.element_type == got.element_type
            and want.rank == got.rank
            and all(want.is_dynamic_dim(i) or want.shape[i] == n for i, n in enumerate(got.shape))
        ):
            raise ValueError(f"input {index} is {got}, but @main takes {want}")
    return types


def refined(module: ir.Module, entry: func.FuncOp, types: Sequence[ir.Type]) -> ir.Module:
    """The module with `types` as its input types and every size inferred from them."""
    block = entry.entry_block
    with ir.InsertionPoint.at_block_begin(block):
        for argument, static in zip(block.arguments, types):
            if argument.type != static:
                # Existing uses keep the dynamic type until the refinement reaches them.
                dynamic = stablehlo.ConvertOp(argument.type, argument)
                argument.replace_all_uses_except(dynamic.result, dynamic.operation)
                argument.set_type(static)
    entry.function_type = ir.TypeAttr.get(ir.FunctionType.get(types, entry.type.results))
    bytecode = refine_polymorphic_shapes(
        mlir.module_to_bytecode(module), enable_shape_assertions=True, validate_static_shapes=True
    )
    return ir.Module.parse(bytecode)


def run(path: Path, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The outputs of the module at `path`."""
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    text = path.read_text(encoding="utf-8")
    with mlir.make_ir_context(), ir.Location.unknown():
        module = ir.Module.parse(text)  # Parsing runs the verifier.
        check_dialects(module)
        entry = entry_point(module)
        types = input_types(entry, inputs)
        if "?" in text:
            module = refined(module, entry, types)
        client = get_backend("cpu")
        device = client.devices()[0]
        options = get_compile_options(num_replicas=1, num_partitions=1)
        executable = client.compile_and_load(mlir.module_to_bytecode(module), [device], options)
    results = executable.execute([jax.device_put(array, device) for array in inputs])
    return [np.asarray(result) for result in results]


if __name__ == "__main__":
    serve(run)
