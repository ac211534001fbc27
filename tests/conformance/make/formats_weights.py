"""File-format cases that hold only weights."""

import argparse
import io
import json
import pickle
import struct
import tarfile
from pathlib import Path
from typing import Any, Callable, Dict

import case
import numpy as np
import torch
from formats_kit import RELEASE, Builder, ConvNet, on_cuda, randomized, register, rezip
from formats_script import Codec, Views
from torch import Tensor, nn


def to_array(tensor: Tensor) -> np.ndarray:
    """Dense and dequantized; float types that NumPy lacks become float32."""
    tensor = tensor.detach()
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    if tensor.dtype == torch.bfloat16 or "float8" in str(tensor.dtype):
        tensor = tensor.float()
    return tensor.clone().numpy()


def arrays(value: Any, path: str = "") -> Dict[str, Any]:
    """Every tensor inside `value` by dotted path. One that stands alone is called `value`."""
    if isinstance(value, Tensor):
        value = to_array(value)
    if isinstance(value, np.ndarray):
        return {path or "tensor": value.astype(value.dtype.newbyteorder("="), order="C")}
    if isinstance(value, nn.Module):
        value = value.state_dict()
    if isinstance(value, (list, tuple)):
        value = dict(enumerate(value))
    found: Dict[str, np.ndarray] = {}
    for key, item in value.items() if isinstance(value, dict) else ():
        found.update(arrays(item, f"{path}.{key}" if path else str(key)))
    return found


def torch_load(path: Path) -> Any:
    return torch.load(str(path), "cpu", **({"weights_only": False} if RELEASE >= (2, 0) else {}))


def expect_weights(path: Path, value: Any, load: Callable[[Path], Any] = torch_load) -> None:
    """Record that `path` holds `value`, and check that by reading it back."""
    expected, found = arrays(value), arrays(load(path))
    assert expected and set(found) == set(expected)
    for name, array in expected.items():
        np.testing.assert_array_equal(found[name], array)
    np.savez(path.parent / "weights.npz", **expected)
    case.describe(path.parent, model=path.name, expect="weights", torch=torch.__version__)


def torch_saved(make: Callable[[], Any], legacy: bool = False, protocol: int = 2) -> Builder:
    def build(folder: Path) -> None:
        path, value = folder / "model.pth", make()
        zipped = {"_use_new_zipfile_serialization": not legacy}
        torch.save(value, str(path), pickle_protocol=protocol, **zipped)
        expect_weights(path, value)

    return build


def state() -> Dict[str, Tensor]:
    return randomized(ConvNet()).state_dict()


def checkpoint(key: str) -> Dict[str, Any]:
    net = randomized(ConvNet())
    optimizer = torch.optim.Adam(net.parameters())
    net(torch.randn(2, 3, 8, 8)).sum().backward()
    optimizer.step()
    return {
        "epoch": 3,
        key: net.state_dict(),
        "optimizer": optimizer.state_dict(),
        "args": argparse.Namespace(rate=0.1, data=Path("images"), classes={"cat"}, uid=1 << 70),
        "best": np.float64(0.75),
        "history": [torch.randn(2), (None, b"\xff\x00", torch.randn(1))],
    }


def dtypes() -> Dict[str, Tensor]:
    names = "float16 bfloat16 float64 int8 uint8 int16 int32 int64 bool complex64 complex128"
    if RELEASE >= (2, 3):
        names += " uint16 uint32 uint64 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz"
    values = torch.tensor([[0.0, 0.004, 0.3], [1.7, 42.0, 113.0]])
    signs = {name: 1 if name[0] == "u" else torch.tensor([1, -1, -1]) for name in names.split()}
    return {name: (values * sign).to(getattr(torch, name)) for name, sign in signs.items()}


def lazy_views() -> Dict[str, Tensor]:
    z = torch.randn(3, dtype=torch.complex64)
    return {"plain": z, "conjugate": z.conj(), "negated": torch._neg_view(torch.randn(3))}


def sparse() -> Dict[str, Tensor]:
    dense = torch.randn(4, 6) * (torch.rand(4, 6) > 0.6)
    repeats = torch.sparse_coo_tensor([[0, 2, 0], [1, 1, 1]], torch.randn(3), (3, 2))
    found = {"coo": dense.to_sparse(), "hybrid": dense.to_sparse(1), "repeats": repeats}
    if RELEASE >= (2, 0):
        found.update(csr=dense.to_sparse_csr(), csc=dense.to_sparse_csc())
    return found


def quantized() -> Dict[str, Tensor]:
    x, scales = torch.randn(3, 4), torch.tensor([0.02, 0.03, 0.05, 0.1], dtype=torch.float64)
    return {
        "quint8": torch.quantize_per_tensor(x, 0.03, 120, torch.quint8),
        "qint8": torch.quantize_per_tensor(x, 0.02, -3, torch.qint8),
        "qint32": torch.quantize_per_tensor(x, 1e-4, 0, torch.qint32),
        "channels": torch.quantize_per_channel(x, scales, torch.arange(4), 1, torch.qint8),
    }


class TaggedParameter(nn.Parameter):
    pass


class TaggedTensor(Tensor):
    pass


def subclasses() -> Dict[str, Tensor]:
    noted, attributed = nn.Parameter(torch.randn(3)), torch.randn(2)
    noted.note, attributed.note = "frozen", "mean"
    return {
        "parameter": nn.Parameter(torch.randn(2, 2)),
        "parameter_subclass": TaggedParameter(torch.randn(4)),
        "parameter_with_state": noted,
        "tensor_subclass": torch.randn(3).as_subclass(TaggedTensor),
        "tensor_with_state": attributed,
    }


register("weights-zip", "1.6 2.14")(torch_saved(state))
register("weights-legacy", "1.6 2.13")(torch_saved(state, legacy=True))
register("weights-checkpoint", "2.13")(torch_saved(lambda: checkpoint("state_dict")))
register("weights-checkpoint-legacy", "1.6")(torch_saved(lambda: checkpoint("model"), True))
register("weights-module", "2.13")(torch_saved(lambda: randomized(ConvNet())))
register("weights-module-legacy", "1.6")(torch_saved(lambda: randomized(ConvNet()), True))
register("weights-tensor", "2.13")(torch_saved(lambda: torch.randn(2, 3)))
register("weights-unicode", "2.13")(torch_saved(lambda: {"层": {"größe": torch.randn(3)}}))
register("weights-protocol3", "2.13")(torch_saved(lambda: checkpoint("model"), protocol=3))
register("weights-protocol4", "2.13")(torch_saved(lambda: checkpoint("model"), protocol=4))
register("weights-protocol5", "2.13")(torch_saved(lambda: checkpoint("model"), protocol=5))
register("weights-protocol4-legacy", "2.13")(torch_saved(state, legacy=True, protocol=4))
register("weights-views", "2.13")(torch_saved(lambda: Views().state_dict()))
register("weights-views-legacy", "1.6")(torch_saved(lambda: Views().state_dict(), legacy=True))
register("weights-lazy-views", "2.13")(torch_saved(lazy_views))
register("weights-dtypes", "1.10 2.13")(torch_saved(dtypes))
register("weights-sparse", "1.6 2.13")(torch_saved(sparse))
register("weights-quantized", "1.6 2.13")(torch_saved(quantized))
register("weights-subclasses", "2.13")(torch_saved(subclasses))


@register("weights-no-crc", "2.6")
def weights_no_crc(folder: Path) -> None:
    torch.serialization.set_crc32_options(False)
    try:
        torch_saved(state)(folder)
    finally:
        torch.serialization.set_crc32_options(True)


def big_endian(name: str, data: bytes) -> Any:
    if "/data/" in name:
        return name, np.frombuffer(data, "<f4").astype(">f4").tobytes()
    return name, b"big" if name.endswith("/byteorder") else data


def edited(edit: Callable[[str, bytes], Any]) -> Builder:
    def build(folder: Path) -> None:
        path, value = folder / "model.pth", Codec().state_dict()
        torch.save(value, str(path))
        rezip(path, edit)
        expect_weights(path, value)

    return build


register("weights-big-endian", "2.13")(edited(big_endian))
register("weights-cuda", "2.13")(edited(on_cuda))


@register("weights-tar", "1.6")
def weights_tar(folder: Path) -> None:
    """The layout of PyTorch 0.1, assembled by hand; PyTorch 1.6 still reads it."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> Any:
            return keys.get(id(value))

    path, value = folder / "model.pth", dict(Codec().state_dict())
    keys = {id(tensor): str(key) for key, tensor in enumerate(value.values())}
    storages = tensors = pickle.dumps(len(value), 2)
    for key, tensor in enumerate(value.values()):
        storages += pickle.dumps((100 + key, "cpu", torch.FloatStorage), 2)
        storages += struct.pack("<q", tensor.numel()) + tensor.numpy().tobytes()
        tensors += pickle.dumps((key, 100 + key, torch.FloatTensor), 2)
        numbers = [tensor.dim(), *tensor.shape, *tensor.stride(), 0]
        tensors += struct.pack(f"<{len(numbers)}q", *numbers)
    main = io.BytesIO()
    Pickler(main, 2).dump(value)
    members = {
        "sys_info": pickle.dumps({"protocol_version": 1000, "little_endian": True}, 2),
        "pickle": main.getvalue(),
        "tensors": tensors,
        "storages": storages + pickle.dumps([], 2),
    }
    with tarfile.open(path, "w", format=tarfile.PAX_FORMAT) as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    expect_weights(path, value)


@register("weights-sharded", "2.13")
def weights_sharded(folder: Path) -> None:
    value, path = state(), folder / "pytorch_model.bin.index.json"
    shards = [f"pytorch_model-0000{n}-of-00002.bin" for n in (1, 2)]
    places = {name: shards[i % 2] for i, name in enumerate(value)}
    for shard in shards:
        torch.save({name: value[name] for name in value if places[name] == shard}, folder / shard)
    size = sum(tensor.nbytes for tensor in value.values())
    path.write_text(json.dumps({"metadata": {"total_size": size}, "weight_map": places}, indent=1))
    expect_weights(path, value, lambda _: {n: torch_load(folder / s)[n] for n, s in places.items()})


@register("weights-package", "1.10 2.13")
def weights_package(folder: Path) -> None:
    from torch.package import PackageExporter, PackageImporter

    net, path = randomized(ConvNet()).features, folder / "model.pt"
    with PackageExporter(str(path)) as exporter:
        exporter.extern("torch.**")
        exporter.save_pickle("net", "model.pkl", net)
        exporter.save_text("net", "labels.txt", "cat\ndog\n")
        exporter.save_source_string("net.settings", "CLASSES = 2\n")
    expect_weights(path, net, lambda p: PackageImporter(str(p)).load_pickle("net", "model.pkl"))


def ndarrays() -> Dict[str, np.ndarray]:
    x = torch.randn(2, 3, 4).numpy()
    return {
        "conv.weight": x,
        "fortran": np.asfortranarray(x),
        "big_endian": x.astype(">f8"),
        "half": x.astype(np.float16),
        "mask": x > 0,
        "steps": np.array(7),
        "empty": np.zeros((0, 3), np.int32),
    }


def pickled(make: Callable[[], Any], protocol: int) -> Builder:
    def build(folder: Path) -> None:
        path, value = folder / "model.pkl", make()
        path.write_bytes(pickle.dumps(value, protocol))
        expect_weights(path, value, lambda p: pickle.loads(p.read_bytes()))

    return build


def npy(name: str, version: int) -> Builder:
    def build(folder: Path) -> None:
        path, value = folder / "model.npy", ndarrays()[name]
        with path.open("wb") as file:
            np.lib.format.write_array(file, value, (version, 0))
        expect_weights(path, value, np.load)

    return build


def npz(save: Callable[..., None]) -> Builder:
    def build(folder: Path) -> None:
        path, value = folder / "model.npz", ndarrays()
        save(path, **value)
        expect_weights(path, value, lambda p: dict(np.load(p)))

    return build


register("weights-plain-pickle", "2.13")(pickled(state, 4))
register("numpy-pickle-protocol2", "1.10")(pickled(ndarrays, 2))
register("numpy-pickle-protocol4", "2.13")(pickled(ndarrays, 4))
register("numpy-pickle-protocol5", "2.13")(pickled(ndarrays, 5))
register("numpy-npy", "2.13")(npy("conv.weight", 1))
register("numpy-npy-fortran", "2.13")(npy("fortran", 2))
register("numpy-npy-big-endian", "2.13")(npy("big_endian", 3))
register("numpy-npz", "2.13")(npz(np.savez))
register("numpy-npz-compressed", "2.13")(npz(np.savez_compressed))
